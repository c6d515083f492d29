using System.IO.Pipelines;
using System.Net;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using Storage.Common;
using Storage.Core.S3;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>Sends one bulk request to OpenSearch or Elasticsearch. Its failures are outages, or transient where another try may help.</summary>
internal sealed class SearchCluster : IDisposable
{
    private const long LongestToken = 1 << 20;

    private readonly IndexSettings _settings;
    private readonly IS3CredentialsProvider _credentials;
    private readonly TimeProvider _clock;
    private readonly HttpMessageInvoker _invoker;
    private readonly RequestSigner? _signer;
    private readonly Uri _url;

    public SearchCluster(IndexSettings settings, IS3Clients aws, TimeProvider clock)
    {
        _settings = settings;
        _credentials = aws.Credentials;
        _clock = clock;
        _invoker = new(HttpHandlers.Create(2 * WorkerLimits.MaxWorkers, settings.Timeout, settings.TrustedRoots));
        var regionInHost = settings.Cluster.Host.Split('.') is [.., var region, "es" or "aoss", "amazonaws", "com"] ? region : null;
        _signer = settings.AwsService is { } service ? new RequestSigner(settings.Region ?? regionInHost ?? aws.Region, service) : null;

        // Without each item's status, those that succeeded would drop out, and positions with them.
        var filter = Uri.EscapeDataString("errors,items.*.status,items.*.error");
        var root = settings.Cluster.GetLeftPart(UriPartial.Authority) + settings.Cluster.AbsolutePath.TrimEnd('/');
        _url = new Uri($"{root}/_bulk?filter_path={filter}", HttpHandlers.Verbatim);
    }

    /// <summary>Has the reply account for every item. Returns false if the request is too large for the cluster.</summary>
    public Task<bool> SendAsync(List<ReadOnlyMemory<byte>> body, BulkReply reply, bool isRetry, CancellationToken cancellationToken) => ExchangeAsync(
        body,
        isRetry,
        async (response, token) => response.StatusCode switch
        {
            HttpStatusCode.OK => await ReadAsync(response, reply, token) ? true : throw Transient(Reason.Unavailable, "answered 200, but not with a bulk reply for each row."),
            HttpStatusCode.RequestEntityTooLarge => false,
            _ => throw await RefusalAsync(response, token),
        },
        cancellationToken);

    /// <summary>An empty bulk request needs no other right than a real one. A cluster that knows us complains only of its emptiness.</summary>
    public Task ProbeAsync(CancellationToken cancellationToken) => ExchangeAsync(
        [],
        isRetry: false,
        async (response, token) => response is { StatusCode: HttpStatusCode.OK or HttpStatusCode.BadRequest, Content.Headers.ContentType.MediaType: "application/json" }
            ? true
            : throw await RefusalAsync(response, token),
        cancellationToken);

    public void Dispose() => _invoker.Dispose();

    private static async Task<bool> ReadAsync(HttpResponseMessage response, BulkReply reply, CancellationToken cancellationToken)
    {
        var pipe = PipeReader.Create(await response.Content.ReadAsStreamAsync(cancellationToken));
        try
        {
            for (var isDone = false; !isDone;)
            {
                var result = await pipe.ReadAsync(cancellationToken);
                var used = reply.Read(result.Buffer, result.IsCompleted);
                isDone = result.IsCompleted || reply.HasErrors == false || result.Buffer.Length - used > LongestToken;
                pipe.AdvanceTo(result.Buffer.GetPosition(used), result.Buffer.End);
            }

            return reply.AccountsForAll;
        }
        catch (Exception malformed) when (malformed is JsonException or InvalidOperationException)
        {
            return false;
        }
        finally
        {
            await pipe.CompleteAsync();
        }
    }

    private async Task<bool> ExchangeAsync(
        List<ReadOnlyMemory<byte>> body, bool isRetry, Func<HttpResponseMessage, CancellationToken, Task<bool>> read, CancellationToken cancellationToken)
    {
        using var silence = new SilenceTimer(_clock);
        using var request = new HttpRequestMessage(HttpMethod.Post, _url) { Content = new BulkContent(body, silence) };
        request.Content.Headers.TryAddWithoutValidation("Content-Type", "application/x-ndjson");

        // A 413 in mid-body looks like a broken connection. Asking first lets a retry hear it.
        request.Headers.ExpectContinue = isRetry;
        try
        {
            await AuthorizeAsync(request, body, cancellationToken);
            var token = silence.Start(_settings.Timeout, cancellationToken);
            using var response = await _invoker.SendAsync(request, token);
            return await read(response, token);
        }
        catch (S3Exception noCredentials)
        {
            throw TransferException.Outage(Reason.Forbidden, noCredentials.Message);
        }
        catch (Exception failure) when (NetworkFailures.Is(failure, cancellationToken))
        {
            throw failure is OperationCanceledException
                ? Transient(Reason.Timeout, $"was silent for {_settings.Timeout.TotalSeconds} s.")
                : Transient(Reason.Unavailable, $"cannot be reached. {failure.GetBaseException().Message}");
        }
    }

    private async ValueTask AuthorizeAsync(HttpRequestMessage request, List<ReadOnlyMemory<byte>> body, CancellationToken cancellationToken)
    {
        if (_signer is not null)
        {
            var credentials = await _credentials.GetCredentialsAsync(expired: null, cancellationToken);
            _signer.Sign(request, Sha256Of(body), credentials, _clock.GetUtcNow());
        }
        else if (_settings.Authorization is { } authorization)
        {
            request.Headers.TryAddWithoutValidation("Authorization", authorization);
        }
    }

    private static string Sha256Of(List<ReadOnlyMemory<byte>> body)
    {
        using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
        foreach (var slice in body)
        {
            hash.AppendData(slice.Span);
        }

        return Convert.ToHexStringLower(hash.GetHashAndReset());
    }

    private async Task<TransferException> RefusalAsync(HttpResponseMessage response, CancellationToken cancellationToken)
    {
        var (status, start) = ((int)response.StatusCode, new byte[300]);
        var length = await (await response.Content.ReadAsStreamAsync(cancellationToken)).ReadAtLeastAsync(start, start.Length, throwOnEndOfStream: false, cancellationToken);

        // A refusal of our credentials may quote them.
        var answer = $"answered HTTP {status}. {(status is 401 or 403 ? "Check the route's credentials, and that they may write to its index." : Encoding.UTF8.GetString(start, 0, length))}";
        return status is 408 or 429 or >= 500
            ? Transient(status == 429 ? Reason.Throttled : Reason.Unavailable, answer)
            : TransferException.Outage(status is 401 or 403 ? Reason.Forbidden : Reason.Rejected, $"{_settings.Cluster} {answer}");
    }

    private TransferException Transient(Reason reason, string what) => TransferException.Transient(Stage.Store, reason, $"{_settings.Cluster} {what}");

    private sealed class BulkContent(List<ReadOnlyMemory<byte>> slices, SilenceTimer silence) : HttpContent
    {
        protected override async Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken)
        {
            foreach (var slice in slices)
            {
                await stream.WriteAsync(slice, cancellationToken);
                silence.NoteProgress();
            }
        }

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) => SerializeToStreamAsync(stream, context, default);

        protected override bool TryComputeLength(out long length)
        {
            length = 0;
            foreach (var slice in slices)
            {
                length += slice.Length;
            }

            return true;
        }
    }
}

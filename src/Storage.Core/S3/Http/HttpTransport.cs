using System.Net;
using Storage.Common;
using Storage.Core.Buffers;

namespace Storage.Core.S3.Http;

/// <summary>Signs one attempt and sends it. With <see cref="S3Reply"/>, the only code that knows the HTTP library.</summary>
internal sealed class HttpTransport(S3ClientOptions options) : IDisposable
{
    // From here on, a refusal before the body saves more than the extra round trip costs.
    private const long SmallestBodyWorthAsking = 1 << 20;

    private readonly HttpMessageInvoker _invoker = new(HttpHandlers.Create(options.MaxConnections, options.SilenceTimeout, options.TrustedRoots));

    public static bool IsNetworkFailure(Exception exception, CancellationToken callerToken) => NetworkFailures.Is(exception, callerToken);

    public static S3Exception Explain(Exception failure, TimeSpan silenceTimeout) => failure is OperationCanceledException
        ? new S3Exception(0, S3Exception.TimedOut, $"The store was silent for {silenceTimeout.TotalSeconds} s.", cause: failure)
        : new S3Exception(0, S3Exception.ConnectionFailed, failure.GetBaseException().Message, cause: failure);

    public Task<HttpResponseMessage> SendAsync(
        S3Request request, BucketAddress address, S3Credentials credentials, DateTime utcNow, CancellationToken cancellationToken)
    {
        var url = new TextBuilder(stackalloc char[512]);
        var authorization = new TextBuilder(stackalloc char[512]);
        request.Headers.Set("x-amz-content-sha256", request.PayloadHash);
        address.Signer.Authorize(request.Address(address, ref url), credentials, utcNow, ref authorization);
        request.AppendQuery(ref url);

        var message = new HttpRequestMessage(request.Method, new Uri(url.ToString(), HttpHandlers.Verbatim));
        message.Headers.TryAddWithoutValidation("Authorization", authorization.ToString());
        url.Dispose();
        authorization.Dispose();
        if (request.Method == HttpMethod.Put || request.Method == HttpMethod.Post)
        {
            message.Content = new BodyContent(request);

            // A refusal in mid-body looks like a broken connection. Asking first lets the next attempt hear it.
            if (request.BodyLength >= (request.WasInterrupted ? 1 : SmallestBodyWorthAsking))
            {
                message.Headers.ExpectContinue = true;
            }
        }

        foreach (var (name, value) in request.Headers.Sorted)
        {
            if (name != "host" && !message.Headers.TryAddWithoutValidation(name, value))
            {
                message.Content!.Headers.TryAddWithoutValidation(name, value);
            }
        }

        return _invoker.SendAsync(message, cancellationToken);
    }

    public void Dispose() => _invoker.Dispose();

    private sealed class BodyContent(S3Request request) : HttpContent
    {
        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken) =>
            request.File?.WriteToAsync(stream, request.Silence, cancellationToken) ?? WriteBodyAsync(stream, cancellationToken);

        private async Task WriteBodyAsync(Stream stream, CancellationToken cancellationToken)
        {
            foreach (var segment in request.Body)
            {
                // Slices keep the silence timer fed while one large array goes out slowly.
                for (var at = 0; at < segment.Length; at += Block.Size)
                {
                    await stream.WriteAsync(segment.Slice(at, Math.Min(Block.Size, segment.Length - at)), cancellationToken).ConfigureAwait(false);
                    request.Silence.NoteProgress();
                }
            }
        }

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) => SerializeToStreamAsync(stream, context, default);

        protected override bool TryComputeLength(out long length)
        {
            length = request.BodyLength;
            return true;
        }
    }
}

using System.Buffers;
using System.Text;
using System.Text.Json;
using Microsoft.AspNetCore.Http;
using Storage.Core.Buffers;
using TransferWorker.Model;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>The requests that have a body.</summary>
internal sealed class UploadEndpoints(GatewaySettings settings, FileUploader uploader, BlockPool pool) : IDisposable
{
    // All connections together hold little with jobs this small, so these never wait behind a large one.
    private const int SmallJob = 8 * 1024;

    private static readonly TimeSpan SendTimeout = TimeSpan.FromSeconds(15);
    private static readonly UTF8Encoding StrictUtf8 = new(encoderShouldEmitUTF8Identifier: false, throwOnInvalidBytes: true);

    private readonly RequestLimiter _largeJobs = new(QueueMessage.MaxBytes, settings.BufferWait, "large jobs");

    public async Task PutAsync(GatewayCall call)
    {
        var request = call.Http.Request;
        if (request.ContentType?.StartsWith("multipart/form-data", StringComparison.OrdinalIgnoreCase) == true)
        {
            throw new GatewayException(
                Status415UnsupportedMediaType, "PUT takes the file itself, as with curl -T. POST a form to /files/{route}.");
        }

        if (request.ContentLength > call.Route.MaxSize)
        {
            throw TransferException.TooLarge(call.Route.MaxSize);
        }

        var flow = call.Route.Storage.KeyFlow;
        BodyCodings.EnsurePlain(request);
        await uploader.StoreAsync(call, flow, new Upload(call.Key, request.Body, request.Headers, new RequestFields(request.Query)));
        await ReplyAsync(call);
    }

    public async Task PostFormAsync(GatewayCall call)
    {
        var request = call.Http.Request;
        var flow = call.Route.Storage.FormFlow;
        BodyCodings.EnsurePlain(request);
        if (ClientChecksums.Read(request.Headers).Count > 0)
        {
            throw GatewayException.BadRequest(
                "A checksum of a whole form could be verified only after its files are stored. Put one on each file's part.");
        }

        using var body = new UploadStream(call, request.Body, "form", settings.Limits, checksums: null);
        var fields = new RequestFields(request.Query);
        var keys = new FormKeys(call.Route.Prefix);
        var form = new FormReader(FormReader.BoundaryOf(request), body, fields);
        while (await form.ReadNextFileAsync(call.Aborted) is { } file)
        {
            BodyCodings.EnsurePlain(file.Section.Headers!);
            await uploader.StoreAsync(call, flow, new Upload(file.Name, file.Section.Body, file.Section.Headers!, fields), keys);
        }

        await ReplyAsync(call);
    }

    public async Task EnqueueAsync(GatewayCall call)
    {
        var request = call.Http.Request;
        var queue = call.Route.Queue;
        BodyCodings.EnsurePlain(request);
        if (request.ContentLength > QueueMessage.MaxBytes)
        {
            throw MessageTooLarge();
        }

        using var bytes = pool.CreateChain((request.ContentLength ?? QueueMessage.MaxBytes) + 1, expectsToFill: false);
        using var body = new UploadStream(call, request.Body, "message", settings.Limits, new ClientChecksums(request.Headers))
        {
            Owner = uploader.OwnerOf(call),
        };
        await bytes.FillAsync(body, call.Aborted);
        if (bytes.IsFull)
        {
            throw MessageTooLarge();
        }

        // Sending makes several copies of a message.
        using var turn = bytes.Length > SmallJob ? await _largeJobs.EnterAsync((int)bytes.Length, call.Aborted) : null;
        var message = new OutgoingMessage(ReadJson(bytes.Content)) { Group = call.Query("group") };
        try
        {
            using var deadline = new CancellationTokenSource(SendTimeout);
            await queue.SendAsync([message], deadline.Token);
        }
        catch (QueueException refusal) when (refusal.RejectsMessage)
        {
            throw GatewayException.BadRequest("The queue refuses this message: its size, a character in it, or its group.");
        }

        call.Http.Response.StatusCode = Status202Accepted;
    }

    public void Dispose() => _largeJobs.Dispose();

    private static GatewayException MessageTooLarge() => new(Status413PayloadTooLarge, "A message may have 1 MiB.");

    private static string ReadJson(ReadOnlySequence<byte> bytes)
    {
        try
        {
            var text = StrictUtf8.GetString(bytes).TrimStart('\uFEFF');

            // A JsonDocument would leave several times the message's size in the shared array pool.
            var json = new Utf8JsonReader(bytes.Slice(bytes.Length - StrictUtf8.GetByteCount(text)));
            while (json.Read())
            {
                json.Skip();
            }

            return text;
        }
        catch (Exception malformed) when (malformed is JsonException or DecoderFallbackException)
        {
            throw GatewayException.BadRequest("The body must be one JSON document, in UTF-8.");
        }
    }

    private static Task ReplyAsync(GatewayCall call)
    {
        var hasStored = call.Stored.Exists(file => file.Size is not null);
        call.Http.Response.StatusCode = hasStored ? Status201Created : Status200OK;
        return call.Http.Response.WriteAsJsonAsync(new UploadReply(call.Stored), GatewayJson.Default.UploadReply);
    }
}

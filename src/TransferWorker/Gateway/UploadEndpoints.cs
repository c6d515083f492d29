using System.Text;
using System.Text.Json;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Primitives;
using Storage.Core.Buffers;
using TransferWorker.Actions.Transfer;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Sources;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>The requests that have a body. Files go through the same writer as a queue's, within the gateway's share of the pool.</summary>
internal sealed class UploadEndpoints(Components shared)
{
    private static readonly TimeSpan SendDeadline = TimeSpan.FromSeconds(15);
    private static readonly UTF8Encoding StrictUtf8 = new(encoderShouldEmitUTF8Identifier: false, throwOnInvalidBytes: true);

    private readonly ReadLimits _limits = shared.Settings.Gateway!.Limits;

    // However slow the clients are, the other half is left to the queues.
    private readonly BufferShare _share = new(shared.Routes.Count > 0 ? shared.Pool.MaxChainLength / 2 : shared.Pool.Budget, shared.Settings.Gateway.BufferWait, shared.Clock);

    public async Task PutAsync(GatewayCall call)
    {
        var request = call.Http.Request;
        if (request.ContentType?.StartsWith("multipart/form-data", StringComparison.OrdinalIgnoreCase) == true)
        {
            throw new Refusal(Status415UnsupportedMediaType, "PUT takes the file itself, as with curl -T. POST a form to /files/{route}.");
        }

        if (request.ContentLength > call.Route.MaxSize)
        {
            throw TransferException.TooLarge(call.Route.MaxSize);
        }

        using var plan = call.Route.KeyWriter.Plan(new RequestFields(request.Query).InputFor(call.Key));
        await StoreAsync(call, call.Route.KeyWriter, plan, call.Key, request.Body, request.Headers);
        await ReplyAsync(call);
    }

    public async Task PostFormAsync(GatewayCall call)
    {
        var (request, writer) = (call.Http.Request, call.Route.FormWriter);
        RefuseCoding(request.Headers);
        if (ClientChecksums.Read(request.Headers).Count > 0)
        {
            throw Refusal.BadRequest("A checksum of a whole form could be verified only after its files are stored. Put one on each file's part.");
        }

        using var body = new UploadStream(call, request.Body, "form", _limits, checksums: null);
        var (fields, taken) = (new RequestFields(request.Query), new HashSet<string>());
        var form = new FormReader(FormReader.BoundaryOf(request), body, fields);
        while (await form.NextFileAsync(call.Aborted) is var (name, section))
        {
            using var plan = writer.Plan(fields.InputFor(name));
            if (plan.Targets.FirstOrDefault(target => !taken.Add(target.Key.ToString())) is { } repeated)
            {
                throw new Refusal(Status409Conflict, $"Two files of the form give the key {repeated.Key[call.Route.Prefix.Length..]}. Rename one.");
            }

            await StoreAsync(call, writer, plan, name, section.Body, section.Headers!);
        }

        await ReplyAsync(call);
    }

    public async Task EnqueueAsync(GatewayCall call)
    {
        var (request, queue) = (call.Http.Request, call.Route.Queue);
        var tooLarge = new Refusal(Status413PayloadTooLarge, "A message may have 1 MiB.");
        RefuseCoding(request.Headers);

        // The blocks are held until the queue answers, which also bounds the copies that sending makes.
        using var bytes = shared.Pool.CreateChain(request.ContentLength > QueueMessage.MaxBytes ? throw tooLarge : (request.ContentLength ?? QueueMessage.MaxBytes) + 1, expectsToFill: false);
        using var body = new UploadStream(call, request.Body, "message", _limits, new ClientChecksums(request.Headers)) { Share = _share };
        await bytes.FillAsync(body, call.Aborted);
        using var deadline = new CancellationTokenSource(SendDeadline);
        try
        {
            var message = bytes.IsFull ? throw tooLarge : StrictUtf8.GetString(bytes.Content).TrimStart('\uFEFF');
            JsonDocument.Parse(message).Dispose();
            await queue.SendAsync([new OutgoingMessage(message) { Group = call.Query("group") ?? OutgoingMessage.DefaultGroup }], deadline.Token);
        }
        catch (Exception refused) when (refused is JsonException or DecoderFallbackException or QueueException { RejectsMessage: true })
        {
            throw Refusal.BadRequest(refused is QueueException ? "The queue refuses this message: its size, a character in it, or its group." : "The body must be one JSON document, in UTF-8.");
        }

        call.Http.Response.StatusCode = Status202Accepted;
    }

    private static void RefuseCoding(IDictionary<string, StringValues> headers)
    {
        if ((headers.TryGetValue("Content-Encoding", out var coding) && ContentCodings.Normalize(coding) is not null) || headers.ContainsKey("Content-Range")
            || (headers.TryGetValue("Content-Transfer-Encoding", out coding) && coding.ToString().ToLowerInvariant() is "base64" or "quoted-printable"))
        {
            throw new Refusal(Status415UnsupportedMediaType, "Send the whole of the plain bytes, with no content coding, transfer coding or range.");
        }
    }

    private static Task ReplyAsync(GatewayCall call)
    {
        call.Http.Response.StatusCode = call.Stored.Exists(file => file.Size is not null) ? Status201Created : Status200OK;
        return call.Http.Response.WriteAsJsonAsync(new UploadReply(call.Stored), GatewayJson.Default.UploadReply);
    }

    private async Task StoreAsync(GatewayCall call, FileWriter writer, FilePlan plan, string path, Stream body, IDictionary<string, StringValues> headers)
    {
        RefuseCoding(headers);
        using var file = new UploadStream(call, body, path, _limits, new ClientChecksums(headers))
        {
            Share = _share,
            MaxSize = call.Route.MaxSize,
            DeclaredType = headers.TryGetValue("Content-Type", out var type) ? type.ToString() : null,
        };
        try
        {
            if (!await writer.FindsAllAsync(plan, call.Aborted))
            {
                await writer.WriteAsync(plan, file, call.Aborted);
            }
        }
        finally
        {
            plan.Original.Sha256 = file.Sha256;
            call.Stored.AddRange(plan.Targets.Where(target => target.Result is not null).Select(target => target.Result is { Outcome: Outcome.Stored, Bytes: var size }
                ? new StoredFile(target.Key[call.Route.Prefix.Length..].ToString(), "stored", size, Convert.ToHexStringLower(target.Sha256!))
                : new StoredFile(target.Key[call.Route.Prefix.Length..].ToString(), "skipped", null, null)));
        }

        // Clients expect their whole body to be taken, also where it was not needed.
        await (file.Sha256 is null ? file.CopyToAsync(Stream.Null, Block.Size, call.Aborted) : Task.CompletedTask);
    }
}

using Microsoft.AspNetCore.Http;
using Microsoft.Net.Http.Headers;
using Storage.Core.S3;
using TransferWorker.Actions.Sinks.Transfer;
using TransferWorker.Model;
using TransferWorker.Stores.S3;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>The requests that read, list, delete or sign for stored files.</summary>
internal sealed class FileEndpoints(GatewaySettings settings) : IDisposable
{
    private const int MaxPageSize = 1000;
    private const int MaxPagesAtOnce = 16;
    private const long MaxPutSize = 5_000_000_000;
    private const long DefaultLifetimeSeconds = 900;

    private readonly RequestLimiter _listings = new(MaxPagesAtOnce * MaxPageSize, settings.BufferWait, "listings");

    public static Task ServeAsync(GatewayCall call)
    {
        call.Http.Response.Headers.ContentDisposition = FormatAttachmentHeader(call.Key);
        return call.Route.Files.ServeAsync(call, call.Route.Prefix + call.Key);
    }

    public static async Task DeleteAsync(GatewayCall call)
    {
        await call.Route.Files.DeleteAsync(call.Route.Prefix + call.Key, call.Aborted);
        call.Http.Response.StatusCode = Status204NoContent;
    }

    public async Task ListAsync(GatewayCall call)
    {
        var root = call.Route.Prefix;
        var prefix = call.Query("prefix") ?? "";
        var limit = (int)(call.QueryNumber("limit", 1, MaxPageSize) ?? MaxPageSize);
        if (UrlPath.HasDotSegment(prefix.AsSpan(0, prefix.LastIndexOf('/') + 1)))
        {
            throw GatewayException.BadRequest("A prefix has no '.' or '..' segment.");
        }

        using var turn = await _listings.EnterAsync(limit, call.Aborted);

        // One file more than the page holds shows whether there is a next page.
        var startAfter = call.Query("after") is { } after ? root + after : null;
        var found = await call.Route.Files.ListAsync(root + prefix, startAfter, limit + 1, call.Aborted);
        var page = found.Take(limit).Select(file => file with { Key = file.Key[root.Length..] }).ToList();
        var next = found.Count > limit ? page[^1].Key : null;
        await call.Http.Response.WriteAsJsonAsync(new Listing(page, next), GatewayJson.Default.Listing);
    }

    public async Task PresignGetAsync(GatewayCall call)
    {
        var lifetime = ReadLifetime(call);
        var disposition = FormatAttachmentHeader(call.Key);
        var signed = await call.Route.Files.PresignGetAsync(call.Route.Prefix + call.Key, lifetime, disposition, call.Aborted);
        await WriteSignedUrlAsync(call, "GET", signed);
    }

    /// <summary>The signature binds the size and all that the route would store with the file.</summary>
    public async Task PresignPutAsync(GatewayCall call)
    {
        var sink = call.Route.Storage.KeySink;
        var lifetime = ReadLifetime(call);
        if (sink.MakesRenditions)
        {
            throw new GatewayException(
                Status409Conflict, $"Route {call.Route.Name} makes renditions, which a direct upload would lack. PUT the file here.");
        }

        if (sink.HasAcceptRule)
        {
            throw new GatewayException(
                Status409Conflict, $"Route {call.Route.Name} has Accept, which a direct upload would escape. PUT the file here.");
        }

        var size = ReadUploadSize(call);
        var fields = new RequestFields(call.Http.Request.Query);
        var item = fields.CreateItem(new MessageContent(), call.AddressOf(call.Key), NoContentOpener.Instance);
        using var plan = sink.Planner.Plan(item);
        var options = plan.Original.Options;
        options.ContentType ??= ContentTypes.Choose(call.Query("type"), call.Key);

        // Such a store may ignore the condition that the URL carries.
        if (sink.Store is S3Store store
            && store.NeedsExistenceCheck(options)
            && await store.FindAsync(plan.Original.Key, call.Aborted) is not null)
        {
            throw new GatewayException(Status409Conflict, $"The file is there already, and route {call.Route.Name} does not overwrite.");
        }

        var signed = await call.Route.Files.PresignPutAsync(plan.Original.Key.ToString(), lifetime, size, options, call.Aborted);
        await WriteSignedUrlAsync(call, "PUT", signed);
    }

    public void Dispose() => _listings.Dispose();

    private static long ReadUploadSize(GatewayCall call)
    {
        if (call.QueryNumber("size", 0, long.MaxValue) is not { } size)
        {
            throw GatewayException.BadRequest("Give the file's length in bytes as 'size'.");
        }

        if (size > call.Route.MaxSize)
        {
            throw TransferException.TooLarge(call.Route.MaxSize);
        }

        if (size > MaxPutSize)
        {
            throw new GatewayException(Status413PayloadTooLarge, "S3 takes 5 GB in one request. PUT a larger file here.");
        }

        return size;
    }

    private static string FormatAttachmentHeader(string key)
    {
        var name = key[(key.LastIndexOf('/') + 1)..];
        var asciiName = string.Concat(name.Select(letter => IsSafeInFileName(letter) ? letter : '_'));
        return new ContentDispositionHeaderValue("attachment") { FileName = asciiName, FileNameStar = name }.ToString();
    }

    private static bool IsSafeInFileName(char letter) => char.IsAsciiLetterOrDigit(letter) || letter is '.' or '-' or ' ';

    private static Task WriteSignedUrlAsync(GatewayCall call, string method, PresignedRequest signed)
    {
        var reply = new SignedUrl(method, signed.Url, signed.Headers, signed.Expiration);
        return call.Http.Response.WriteAsJsonAsync(reply, GatewayJson.Default.SignedUrl);
    }

    private TimeSpan ReadLifetime(GatewayCall call)
    {
        var maxSeconds = (long)settings.MaxPresignLifetime.TotalSeconds;
        var seconds = call.QueryNumber("expires", 1, maxSeconds) ?? Math.Min(DefaultLifetimeSeconds, maxSeconds);
        return TimeSpan.FromSeconds(seconds);
    }

    /// <summary>For a presigned upload, whose item is only planned: the client sends the bytes to the store itself.</summary>
    private sealed class NoContentOpener : IFileOpener
    {
        public static NoContentOpener Instance { get; } = new();

        public ValueTask<SourceStream> OpenAsync(SourceAddress address, ITurn? turn, CancellationToken cancellationToken) =>
            throw new InvalidOperationException("The bytes of a presigned upload do not pass through the gateway.");
    }
}

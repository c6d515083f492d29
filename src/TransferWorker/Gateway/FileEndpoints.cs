using Microsoft.AspNetCore.Http;
using Microsoft.Net.Http.Headers;
using Storage.Core.S3;
using TransferWorker.Actions.Sinks.Transfer;
using TransferWorker.Model;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>The requests that read, list, delete or sign for stored files.</summary>
internal sealed class FileEndpoints(GatewaySettings settings)
{
    private const int LargestPage = 1000;
    private const long LargestPut = 5_000_000_000;
    private const long DefaultLifetimeSeconds = 900;

    public static Task ServeAsync(GatewayCall call)
    {
        call.Http.Response.Headers.ContentDisposition = AsAttachment(call.Key);
        return call.Route.Files.ServeAsync(call, call.Route.Prefix + call.Key);
    }

    public static async Task DeleteAsync(GatewayCall call)
    {
        await call.Route.Files.DeleteAsync(call.Route.Prefix + call.Key, call.Aborted);
        call.Http.Response.StatusCode = Status204NoContent;
    }

    public static async Task ListAsync(GatewayCall call)
    {
        var (root, prefix, limit) = (call.Route.Prefix, call.Query("prefix") ?? "", (int)(call.Number("limit", 1, LargestPage) ?? LargestPage));
        if (UrlPath.HasDotSegment(prefix.AsSpan(0, prefix.LastIndexOf('/') + 1)))
        {
            throw Refusal.BadRequest("A prefix has no '.' or '..' segment.");
        }

        var found = await call.Route.Files.ListAsync(root + prefix, call.Query("after") is { } after ? root + after : null, limit + 1, call.Aborted);
        List<ListedFile> page = [.. found.Take(limit).Select(file => file with { Key = file.Key[root.Length..] })];
        await call.Http.Response.WriteAsJsonAsync(new Listing(page, found.Count > limit ? page[^1].Key : null), GatewayJson.Default.Listing);
    }

    public async Task PresignGetAsync(GatewayCall call)
    {
        var lifetime = LifetimeOf(call);
        await ReplyAsync(call, "GET", lifetime, await call.Route.Files.PresignGetAsync(call.Route.Prefix + call.Key, lifetime, AsAttachment(call.Key), call.Aborted));
    }

    /// <summary>The signature binds the size and all that the route would store with the file.</summary>
    public async Task PresignPutAsync(GatewayCall call)
    {
        var sink = call.Route.Storage.KeySink;
        var lifetime = LifetimeOf(call);
        if (sink.MakesRenditions)
        {
            throw new Refusal(Status409Conflict, $"Route {call.Route.Name} makes renditions, which a direct upload would lack. PUT the file here.");
        }

        var size = call.Number("size", 0, long.MaxValue) ?? throw Refusal.BadRequest("Give the file's length in bytes as 'size'.");
        if (size > Math.Min(call.Route.MaxSize, LargestPut))
        {
            throw size > call.Route.MaxSize ? TransferException.TooLarge(call.Route.MaxSize) : new Refusal(Status413PayloadTooLarge, "S3 takes 5 GB in one request. PUT a larger file here.");
        }

        // The client sends the bytes to the store itself, so nothing opens this item.
        var item = new RequestFields(call.Http.Request.Query).CreateItem(new MessageContent(), call.AddressOf(call.Key), opener: null!);
        using var plan = sink.Planner.Plan(item);
        plan.Original.Options.ContentType ??= ContentTypes.Choose(call.Query("type"), call.Key);
        await ReplyAsync(call, "PUT", lifetime, await call.Route.Files.PresignPutAsync(plan.Original.Key.ToString(), lifetime, size, plan.Original.Options, call.Aborted));
    }

    private static string AsAttachment(string key)
    {
        var name = key[(key.LastIndexOf('/') + 1)..];
        var plain = string.Concat(name.Select(letter => char.IsAsciiLetterOrDigit(letter) || letter is '.' or '-' or ' ' ? letter : '_'));
        return new ContentDispositionHeaderValue("attachment") { FileName = plain, FileNameStar = name }.ToString();
    }

    private static Task ReplyAsync(GatewayCall call, string method, TimeSpan lifetime, PresignedRequest signed) =>
        call.Http.Response.WriteAsJsonAsync(new SignedUrl(method, signed.Url, signed.Headers, DateTimeOffset.UtcNow + lifetime), GatewayJson.Default.SignedUrl);

    private TimeSpan LifetimeOf(GatewayCall call)
    {
        var longest = (long)settings.MaxPresignLifetime.TotalSeconds;
        return TimeSpan.FromSeconds(call.Number("expires", 1, longest) ?? Math.Min(DefaultLifetimeSeconds, longest));
    }
}

using System.Globalization;
using Microsoft.AspNetCore.Http;

namespace Benchmarks.Servers;

/// <summary>A web server whose /SIZE/SEED.bin is generated as it is read. It serves ranges, as a CDN does.</summary>
internal sealed class Origin : IAsyncDisposable
{
    private readonly LoopbackServer _server = new(AnswerAsync);

    public string FolderUrl(long size) => $"{_server.Url}/{size}/";

    public Job Transfer(int count, long size) => Job.Transfer(count, size, FolderUrl(size));

    public ValueTask DisposeAsync() => _server.DisposeAsync();

    private static async Task AnswerAsync(HttpContext context)
    {
        var (path, response) = (context.Request.Path.Value!.Split('/', '.'), context.Response);
        var (size, seed) = (long.Parse(path[1], CultureInfo.InvariantCulture), int.Parse(path[2], CultureInfo.InvariantCulture));
        var (from, to) = (0L, size);
        if (context.Request.GetTypedHeaders().Range?.Ranges.Single() is { From: { } first } range)
        {
            (from, to) = (first, Math.Min(range.To + 1 ?? size, size));
            response.StatusCode = StatusCodes.Status206PartialContent;
            response.Headers.ContentRange = $"bytes {from}-{to - 1}/{size}";
        }

        (response.ContentType, response.ContentLength) = ("application/octet-stream", to - from);
        (response.Headers.AcceptRanges, response.Headers.ETag) = ("bytes", $"\"{size}-{seed}\"");
        foreach (var slice in Noise.Slices(seed, from, to))
        {
            await response.Body.WriteAsync(slice, context.RequestAborted);
        }
    }
}

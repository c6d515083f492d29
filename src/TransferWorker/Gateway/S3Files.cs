using System.Buffers;
using Microsoft.AspNetCore.Http;
using Microsoft.Net.Http.Headers;
using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Stores.S3;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>A bucket's objects. Ranges and conditions go on to the store, so headers and bytes come from one reply.</summary>
internal sealed class S3Files(S3Client client, string bucket) : IStoredFiles
{
    public Task ServeAsync(GatewayCall call, string key) => Explained(HttpMethods.IsHead(call.Http.Request.Method) ? HeadAsync(call, key) : GetAsync(call, key));

    public Task DeleteAsync(string key, CancellationToken cancellationToken) => Explained(client.DeleteAsync(bucket, key, cancellationToken).AsTask());

    public Task<List<ListedFile>> ListAsync(string prefix, string? after, int count, CancellationToken cancellationToken) => Explained(client
        .ListAsync(bucket, new ListOptions { Prefix = prefix, StartAfter = after, PageSize = count }, cancellationToken)
        .Select(entry => new ListedFile(entry.Key, entry.Length, entry.ETag, entry.LastModified))
        .Take(count)
        .ToListAsync(cancellationToken)).AsTask();

    public ValueTask<PresignedRequest> PresignGetAsync(string key, TimeSpan lifetime, string disposition, CancellationToken cancellationToken) =>
        Explained(client.PresignGetAsync(bucket, key, lifetime, disposition, cancellationToken));

    public ValueTask<PresignedRequest> PresignPutAsync(string key, TimeSpan lifetime, long length, PutOptions options, CancellationToken cancellationToken) =>
        Explained(client.PresignPutAsync(bucket, key, lifetime, length, options, cancellationToken));

    private static GetOptions ConditionsOf(HttpRequest request) => new()
    {
        IfMatch = request.Headers.IfMatch,
        IfNoneMatch = request.Headers.IfNoneMatch,
        IfUnmodifiedSince = request.Headers.IfMatch.Count == 0 ? request.GetTypedHeaders().IfUnmodifiedSince : null,
        IfModifiedSince = request.Headers.IfNoneMatch.Count == 0 ? request.GetTypedHeaders().IfModifiedSince : null,
    };

    /// <summary>Null where HTTP lets us answer with the whole file: for several ranges, or an If-Range that is no strong tag.</summary>
    private static GetOptions? WithRange(GetOptions whole, HttpRequest request)
    {
        var headers = request.GetTypedHeaders();
        if (headers.Range is not { Unit.Value: "bytes", Ranges.Count: 1 } || (request.Headers.IfRange.Count > 0 && (headers.IfRange?.EntityTag is not { IsWeak: false } || whole.IfMatch is not null)))
        {
            return null;
        }

        var range = headers.Range.Ranges.Single();
        var options = whole with { IfMatch = whole.IfMatch ?? headers.IfRange?.EntityTag?.ToString() };
        return range.From is { } from ? options with { Offset = from, Length = range.To == long.MaxValue ? null : range.To - from + 1 }
            : range.To > 0 ? options with { Offset = -range.To.Value }
            : null;
    }

    private static void Describe(HttpResponse response, ObjectInfo info, int status, long? length)
    {
        var headers = response.Headers;
        (response.StatusCode, headers.ETag, headers.LastModified, headers.AcceptRanges) = (status, info.ETag, info.LastModified?.ToString("r"), "bytes");
        if (status != Status304NotModified)
        {
            (response.ContentLength, response.ContentType, headers.ContentEncoding) = (length, HeaderText.IsValue(info.ContentType) ? info.ContentType : null, info.ContentEncoding);
        }
    }

    private async Task HeadAsync(GatewayCall call, string key)
    {
        var conditions = ConditionsOf(call.Http.Request);
        var info = await client.HeadAsync(bucket, key, conditions, call.Aborted) ?? throw Refusal.NotFound();
        var isUnchanged = call.Http.Request.GetTypedHeaders().IfNoneMatch.Any(tag => tag.Tag == "*" || tag.Tag == info.ETag) || info.LastModified <= conditions.IfModifiedSince;
        Describe(call.Http.Response, info, isUnchanged ? Status304NotModified : Status200OK, info.Length);
    }

    private async Task GetAsync(GatewayCall call, string key)
    {
        var (response, whole) = (call.Http.Response, ConditionsOf(call.Http.Request));
        using var part = WithRange(whole, call.Http.Request) is { } range ? await TryGetRangeAsync(call, key, range) : null;
        using var download = part ?? await client.GetAsync(bucket, key, whole, call.Aborted);
        var isPartial = part is { ContentLength: > 0 };
        Describe(response, download.Info, download.IsNotModified ? Status304NotModified : isPartial ? Status206PartialContent : Status200OK, download.ContentLength);
        if (download.IsNotModified)
        {
            return;
        }

        response.Headers.ContentRange = isPartial ? new ContentRangeHeaderValue(download.Offset, download.Offset + download.ContentLength!.Value - 1, download.Info.Length!.Value).ToString() : null;
        await SendAsync(call, download.Content);
    }

    private static async Task SendAsync(GatewayCall call, Stream content)
    {
        // Not the pool's: a slow reader would keep it from uploads. Kestrel would allocate for each buffer this large.
        using var buffer = MemoryPool<byte>.Shared.Rent(BlockPool.BlockSize);
        for (int read; (read = await content.ReadAsync(buffer.Memory, call.Aborted)) > 0;)
        {
            await call.Http.Response.BodyWriter.WriteAsync(buffer.Memory[..read], call.Aborted);
            call.Metrics.CountBytes(call.Route.Name, "out", read);
        }
    }

    /// <summary>Null if the file has changed since If-Range's tag, which calls for all of it.</summary>
    private async Task<S3Download?> TryGetRangeAsync(GatewayCall call, string key, GetOptions range)
    {
        try
        {
            return await client.GetAsync(bucket, key, range, call.Aborted);
        }
        catch (S3Exception changed) when (changed.StatusCode == Status412PreconditionFailed && call.Http.Request.Headers.IfRange.Count > 0)
        {
            return null;
        }
    }

    private async ValueTask<T> Explained<T>(ValueTask<T> call)
    {
        var task = call.AsTask();
        await Explained(task);
        return await task;
    }

    private async Task Explained(Task call)
    {
        try
        {
            await call;
        }
        catch (Exception error) when (error is S3Exception or ArgumentException)
        {
            throw error switch
            {
                S3Exception { Code: "NoSuchKey" } => Refusal.NotFound(),
                S3Exception { StatusCode: Status412PreconditionFailed } => new Refusal(Status412PreconditionFailed, "The file does not meet the request's condition."),
                S3Exception { StatusCode: Status416RangeNotSatisfiable } => new Refusal(Status416RangeNotSatisfiable, "The range starts past the file's end."),
                S3Exception refusal => new TransferException(S3WriteFailures.Explain(refusal, bucket)),
                _ => Refusal.BadRequest(error.Message),
            };
        }
    }
}

using Microsoft.AspNetCore.Http;
using Microsoft.Net.Http.Headers;
using Storage.Common;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Stores.S3;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>A bucket's objects. Ranges and conditions go on to the store, so headers and bytes come from one reply.</summary>
internal sealed class S3Files(S3Client client, string bucket) : IStoredFiles
{
    private const int MinReadSize = 16 * 1024;
    private const string ForbiddenRemedy =
        " Check the credentials. Reading needs s3:GetObject and s3:ListBucket here, and deleting needs s3:DeleteObject.";

    public Task ServeAsync(GatewayCall call, string key) =>
        TranslateErrorsAsync(HttpMethods.IsHead(call.Http.Request.Method) ? HeadAsync(call, key) : GetAsync(call, key));

    public Task DeleteAsync(string key, CancellationToken cancellationToken) =>
        TranslateErrorsAsync(client.DeleteAsync(bucket, key, cancellationToken).AsTask());

    public Task<List<ListedFile>> ListAsync(string prefix, string? after, int count, CancellationToken cancellationToken)
    {
        var options = new ListOptions { Prefix = prefix, StartAfter = after, PageSize = count };
        var files = client.ListAsync(bucket, options, cancellationToken)
            .Select(entry => new ListedFile(entry.Key, entry.Length, entry.ETag, entry.LastModified))
            .Take(count);
        return TranslateErrorsAsync(files.ToListAsync(cancellationToken)).AsTask();
    }

    public ValueTask<PresignedRequest> PresignGetAsync(
        string key, TimeSpan lifetime, string disposition, CancellationToken cancellationToken) =>
        TranslateErrorsAsync(client.PresignGetAsync(bucket, key, lifetime, disposition, cancellationToken));

    public ValueTask<PresignedRequest> PresignPutAsync(
        string key, TimeSpan lifetime, long length, PutOptions options, CancellationToken cancellationToken) =>
        TranslateErrorsAsync(client.PresignPutAsync(bucket, key, lifetime, length, options, cancellationToken));

    private static GetOptions ReadConditions(HttpRequest request) => new()
    {
        IfMatch = request.Headers.IfMatch,
        IfNoneMatch = request.Headers.IfNoneMatch,
        IfUnmodifiedSince = request.Headers.IfMatch.Count == 0 ? request.GetTypedHeaders().IfUnmodifiedSince : null,
        IfModifiedSince = request.Headers.IfNoneMatch.Count == 0 ? request.GetTypedHeaders().IfModifiedSince : null,
    };

    /// <summary>Null where HTTP lets us answer with the whole file: for several ranges, or an If-Range that is no strong tag.</summary>
    private static GetOptions? WithRange(GetOptions conditions, HttpRequest request)
    {
        var headers = request.GetTypedHeaders();
        if (headers.Range is not { Unit.Value: "bytes", Ranges.Count: 1 } rangeHeader)
        {
            return null;
        }

        // S3 has no If-Range, so its tag is sent as If-Match, unless the request has one of its own.
        var options = conditions;
        if (request.Headers.IfRange.Count > 0)
        {
            var tag = headers.IfRange?.EntityTag;
            if (tag is null || tag.IsWeak || conditions.IfMatch is not null)
            {
                return null;
            }

            options = conditions with { IfMatch = tag.ToString() };
        }

        var range = rangeHeader.Ranges.Single();
        if (range.From is { } from)
        {
            var length = range.To == long.MaxValue ? null : range.To - from + 1;
            return options with { Offset = from, Length = length };
        }

        // "bytes=-N" asks for the last N bytes.
        return range.To > 0 ? options with { Offset = -range.To.Value } : null;
    }

    private static void SetStatusAndHeaders(HttpResponse response, ObjectInfo info, int status, long? length)
    {
        response.StatusCode = status;
        response.Headers.ETag = info.ETag;
        response.Headers.LastModified = info.LastModified?.ToString("r");
        response.Headers.AcceptRanges = "bytes";
        if (status != Status304NotModified)
        {
            response.ContentLength = length;
            response.ContentType = HeaderText.IsValue(info.ContentType) ? info.ContentType : null;
            response.Headers.ContentEncoding = info.ContentEncoding;
        }
    }

    private async Task HeadAsync(GatewayCall call, string key)
    {
        var request = call.Http.Request;
        var conditions = ReadConditions(request);
        var info = await client.HeadAsync(bucket, key, conditions, call.Aborted) ?? throw GatewayException.NotFound();
        var hasMatchingTag = request.GetTypedHeaders().IfNoneMatch.Any(tag => tag.Tag == "*" || tag.Tag == info.ETag);
        var isNotModified = hasMatchingTag || info.LastModified <= conditions.IfModifiedSince;
        SetStatusAndHeaders(call.Http.Response, info, isNotModified ? Status304NotModified : Status200OK, info.Length);
    }

    private async Task GetAsync(GatewayCall call, string key)
    {
        var response = call.Http.Response;
        var conditions = ReadConditions(call.Http.Request);
        var part = WithRange(conditions, call.Http.Request) is { } range ? await TryGetRangeAsync(call, key, range) : null;
        using var download = part ?? await client.GetAsync(bucket, key, conditions, call.Aborted);
        if (download.IsNotModified)
        {
            SetStatusAndHeaders(response, download.Info, Status304NotModified, length: null);
            return;
        }

        var isPartial = part is { ContentLength: > 0 };
        SetStatusAndHeaders(response, download.Info, isPartial ? Status206PartialContent : Status200OK, download.ContentLength);
        if (isPartial)
        {
            var lastByte = download.Offset + download.ContentLength!.Value - 1;
            response.Headers.ContentRange = new ContentRangeHeaderValue(download.Offset, lastByte, download.Info.Length!.Value).ToString();
        }

        await SendAsync(call, download.Content);
    }

    private static async Task SendAsync(GatewayCall call, Stream content)
    {
        // Straight into Kestrel's buffer. A slow reader would keep a block of the pool from uploads.
        var body = call.Http.Response.BodyWriter;
        while (true)
        {
            var read = await content.ReadAsync(body.GetMemory(MinReadSize), call.Aborted);
            if (read == 0)
            {
                return;
            }

            body.Advance(read);
            await body.FlushAsync(call.Aborted);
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
        catch (S3Exception error) when (error.StatusCode == Status412PreconditionFailed && call.Http.Request.Headers.IfRange.Count > 0)
        {
            return null;
        }
    }

    private async ValueTask<T> TranslateErrorsAsync<T>(ValueTask<T> call)
    {
        var task = call.AsTask();
        await TranslateErrorsAsync(task);
        return await task;
    }

    private async Task TranslateErrorsAsync(Task call)
    {
        try
        {
            await call;
        }
        catch (Exception error) when (error is S3Exception or ArgumentException)
        {
            throw error switch
            {
                S3Exception { Code: "NoSuchKey" } => GatewayException.NotFound(),
                S3Exception { StatusCode: Status412PreconditionFailed } =>
                    new GatewayException(Status412PreconditionFailed, "The file does not meet the request's condition."),
                S3Exception { StatusCode: Status416RangeNotSatisfiable } =>
                    new GatewayException(Status416RangeNotSatisfiable, "The range starts past the file's end."),
                S3Exception other => new TransferException(S3WriteFailures.Explain(other, bucket, ForbiddenRemedy)),
                _ => GatewayException.BadRequest(error.Message),
            };
        }
    }
}

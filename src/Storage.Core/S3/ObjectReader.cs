using System.Globalization;
using Storage.Common;
using Storage.Core.S3.Http;

namespace Storage.Core.S3;

/// <summary>GET and HEAD.</summary>
internal sealed class ObjectReader(S3Sender sender)
{
    private const int NotModified = 304;

    public async ValueTask<S3Download> GetAsync(string bucket, ObjectKey key, GetOptions options, CancellationToken cancellationToken)
    {
        using var request = CreateRequest(HttpMethod.Get, bucket, key, options);
        request.Headers.Add("if-none-match", HeaderText.Checked(options.IfNoneMatch, nameof(options.IfNoneMatch)));
        request.Headers.Add("if-modified-since", options.IfModifiedSince?.ToString("r"));
        request.Headers.Add("range", RangeOf(options));
        var reply = await sender.SendAsync(request, NotModified, cancellationToken).ConfigureAwait(false);
        var (info, offset) = (new ObjectInfo(reply), StartOf(reply.Header("Content-Range")));
        if (reply.IsSuccess && HasRange(options, offset, reply.ContentLength))
        {
            return new S3Download(info, offset, reply.ContentLength, new DownloadStream(reply, sender.Options, options.Progress));
        }

        using (reply)
        {
            return reply.Status == NotModified ? new S3Download(info, 0, null, null) : throw reply.ToException();
        }
    }

    public async ValueTask<ObjectInfo?> HeadAsync(string bucket, ObjectKey key, GetOptions options, CancellationToken cancellationToken)
    {
        using var request = CreateRequest(HttpMethod.Head, bucket, key, options);
        using var reply = await sender.SendAsync(request, 404, cancellationToken).ConfigureAwait(false);
        return reply.IsSuccess ? new ObjectInfo(reply) : null;
    }

    private static string? RangeOf(GetOptions options) => options switch
    {
        { Length: <= 0 } or { Offset: < 0, Length: not null } => throw new ArgumentException("A range's Length is positive, and needs an Offset from the start.", nameof(options)),
        { Offset: 0, Length: null } => null,
        { Offset: < 0 } => $"bytes=-{-options.Offset}",
        { Length: { } length } when length <= long.MaxValue - options.Offset => $"bytes={options.Offset}-{options.Offset + length - 1}",
        _ => $"bytes={options.Offset}-",
    };

    // A store that ignores the range must not pass the whole object off as it.
    private static bool HasRange(GetOptions asked, long offset, long? length) =>
        asked.Offset < 0 ? !(length > -asked.Offset) : offset == asked.Offset && !(length > asked.Length);

    private static long StartOf(ReadOnlySpan<char> contentRange) =>
        contentRange.IndexOf('-') is > 6 and var dash && long.TryParse(contentRange["bytes ".Length..dash], NumberStyles.None, CultureInfo.InvariantCulture, out var start) ? start : 0;

    private S3Request CreateRequest(HttpMethod method, string bucket, ObjectKey key, GetOptions options)
    {
        var request = sender.CreateRequest(method, bucket, key);
        request.Query.Add("versionId", options.VersionId);
        request.Headers.Add("if-match", HeaderText.Checked(options.IfMatch, nameof(options.IfMatch)));
        request.Headers.Add("if-unmodified-since", options.IfUnmodifiedSince?.ToString("r"));
        return request;
    }
}

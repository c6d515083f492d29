using System.Globalization;
using Storage.Core.S3.Http;

namespace Storage.Core.S3;

/// <summary>GET and HEAD.</summary>
internal sealed class ObjectReader(S3Sender sender)
{
    public async ValueTask<S3Download> GetAsync(string bucket, ObjectKey key, GetOptions options, CancellationToken cancellationToken)
    {
        using var request = CreateRequest(HttpMethod.Get, bucket, key, options);
        var reply = await sender.SendAsync(request, 0, cancellationToken).ConfigureAwait(false);
        if (options.Offset > 0 && reply.Header("Content-Range")?.StartsWith($"bytes {options.Offset}-", StringComparison.Ordinal) != true)
        {
            using (reply)
            {
                throw reply.ToException();
            }
        }

        return new S3Download(new ObjectInfo(reply), reply.ContentLength, new DownloadStream(reply, sender.Options));
    }

    public async ValueTask<ObjectInfo?> HeadAsync(string bucket, ObjectKey key, GetOptions options, CancellationToken cancellationToken)
    {
        using var request = CreateRequest(HttpMethod.Head, bucket, key, options);
        using var reply = await sender.SendAsync(request, 404, cancellationToken).ConfigureAwait(false);
        return reply.IsSuccess ? new ObjectInfo(reply) : null;
    }

    private S3Request CreateRequest(HttpMethod method, string bucket, ObjectKey key, GetOptions options)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(options.Offset);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(options.Length ?? 1, "options.Length");
        var request = sender.CreateRequest(method, bucket, key);
        request.Query.Add("versionId", options.VersionId);
        request.Headers.Add("if-match", HeaderText.Checked(options.IfMatch, nameof(options.IfMatch)));
        if (options.Offset > 0 || options.Length is not null)
        {
            request.Headers.Add("range", string.Create(CultureInfo.InvariantCulture, $"bytes={options.Offset}-{options.Offset + options.Length - 1}"));
        }

        return request;
    }
}

using Storage.Core.S3.Http;
using Storage.Core.S3.Multipart;

namespace Storage.Core.S3;

/// <summary>Copies within the store: no byte passes through this process.</summary>
internal sealed class ObjectCopier(S3Sender sender, long partSize = ObjectCopier.DefaultPartSize)
{
    // One request could copy 5 GB, but some stores stay silent while they work.
    private const long DefaultPartSize = 256L << 20;

    public async Task<PutResult> CopyAsync(
        CopySource source, string bucket, ObjectKey key, PutOptions options, CancellationToken cancellationToken)
    {
        // A conditional CopyObject answers 412 for a changed source too, and some stores ignore its condition.
        if (source.Length > partSize || (options.IfNotExists && source.Length > 0))
        {
            return await CopyPartsAsync(source, bucket, key, options, cancellationToken).ConfigureAwait(false);
        }

        if (source.Length == 0)
        {
            return await new ObjectWriter(sender).PutAsync(bucket, key, default, options, cancellationToken).ConfigureAwait(false);
        }

        using var request = sender.CreateRequest(HttpMethod.Put, bucket, key);
        source.AddTo(request.Headers);
        request.Headers.Add("x-amz-metadata-directive", "REPLACE");
        request.Headers.Add("x-amz-tagging-directive", "REPLACE");
        request.ExpectedRoot = "CopyObjectResult";
        ObjectHeaders.AddOptions(request.Headers, options);
        using var reply = await sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
        options.Progress?.Report(source.Length);
        return new PutResult { Length = source.Length, ETag = reply.Xml!["ETag"], VersionId = reply.Header("x-amz-version-id") };
    }

    private Task<PutResult> CopyPartsAsync(
        CopySource source, string bucket, ObjectKey key, PutOptions options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, usesCrc32: false);
        var size = MultipartUpload.PartSizeFor(source.Length, partSize);
        return upload.RunAsync(source.Length, size, CopyPartAsync, cancellationToken);

        Task CopyPartAsync(int number, long offset, long length, CancellationToken stop) =>
            upload.CopyPartAsync(number, source, offset, length, stop);
    }
}

using System.Buffers;
using System.Runtime.CompilerServices;
using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;
using Storage.Core.S3.Multipart;

namespace Storage.Core.S3;

/// <summary>Writes an object in one request if it fits in a part, and in parts if not.</summary>
internal sealed class ObjectWriter(S3Sender sender)
{
    private const int PreconditionFailed = 412;

    public ValueTask<PutResult> PutAsync(
        string bucket, ObjectKey key, ReadOnlySequence<byte> content, PutOptions? options, CancellationToken cancellationToken) =>
        content.Length <= sender.Options.PartSize
            ? PutWholeAsync(bucket, key, content, file: null, options, cancellationToken)
            : new(PutPartsAsync(bucket, key, content, options, cancellationToken));

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<PutResult> UploadAsync(
        string bucket, ObjectKey key, Stream source, long? length, BlockPool pool, PutOptions? options, CancellationToken cancellationToken)
    {
        var partSize = MultipartUpload.PartSizeWithin(pool, length, sender.Options.PartSize);
        var maxLength = length ?? (source as ForwardStream)?.Ceiling ?? partSize;
        var first = pool.CreateChain(Math.Min(maxLength, partSize), expectsToFill: length is not null);
        try
        {
            await first.FillAsync(source, cancellationToken).ConfigureAwait(false);
            if (first.IsFull && first.Length != length)
            {
                // The multipart upload disposes the chain from here on.
                var part = first;
                first = null;
                var upload = new StreamUpload(sender, pool, source, length, partSize);
                return await upload.RunAsync(bucket, key, options, part, cancellationToken).ConfigureAwait(false);
            }

            if (length is { } expected)
            {
                if (!first.IsFull || await source.ReadPastEndAsync(cancellationToken).ConfigureAwait(false) > 0)
                {
                    throw StreamUpload.WrongLengthException(expected);
                }
            }

            return await PutWholeAsync(bucket, key, first.Content, file: null, options, cancellationToken).ConfigureAwait(false);
        }
        finally
        {
            first?.Dispose();
        }
    }

    /// <summary>Sends <paramref name="file"/> if there is one, and otherwise <paramref name="content"/>.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<PutResult> PutWholeAsync(
        string bucket,
        ObjectKey key,
        ReadOnlySequence<byte> content,
        FileRange? file,
        PutOptions? options,
        CancellationToken cancellationToken)
    {
        using var request = sender.CreateRequest(HttpMethod.Put, bucket, key);
        ObjectHeaders.AddOptions(request.Headers, options, sender.Options.Acl);
        ObjectHeaders.AddCondition(request.Headers, options);
        request.BeforePublish = options?.BeforePublish;
        if (file is null)
        {
            sender.Protection.AttachPayload(request, content);
        }
        else
        {
            sender.Protection.AttachPayload(request, file);
        }

        var acceptedStatus = options is { IfNotExists: true } ? PreconditionFailed : 0;
        using var reply = await sender.SendAsync(request, acceptedStatus, cancellationToken).ConfigureAwait(false);
        options?.Progress?.Report(request.BodyLength);
        return reply.IsSuccess
            ? new PutResult { Length = request.BodyLength, ETag = reply.Header("ETag"), VersionId = reply.Header("x-amz-version-id") }
            : new PutResult { AlreadyExisted = true };
    }

    private Task<PutResult> PutPartsAsync(
        string bucket, ObjectKey key, ReadOnlySequence<byte> content, PutOptions? options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        var partSize = MultipartUpload.PartSizeFor(content.Length, sender.Options.PartSize);
        return upload.RunAsync(content.Length, partSize, SendPartAsync, cancellationToken);

        Task SendPartAsync(int number, long offset, long length, CancellationToken stop) =>
            upload.UploadPartAsync(number, content.Slice(offset, length), stop);
    }
}

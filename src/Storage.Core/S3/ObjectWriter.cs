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
    public ValueTask<PutResult> PutAsync(string bucket, ObjectKey key, ReadOnlySequence<byte> content, PutOptions? options, CancellationToken cancellationToken) =>
        content.Length <= sender.Options.PartSize
            ? PutWholeAsync(bucket, key, content, file: null, options, cancellationToken)
            : new(PutPartsAsync(bucket, key, content, options, cancellationToken));

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<PutResult> UploadAsync(
        string bucket, ObjectKey key, Stream source, long? length, BlockPool pool, PutOptions? options, CancellationToken cancellationToken)
    {
        var partSize = StreamUpload.PartSizeWithin(pool, length, sender.Options.PartSize);
        var first = pool.CreateChain(Math.Min(length ?? (source as ForwardStream)?.Ceiling ?? partSize, partSize), expectsToFill: length is not null);
        try
        {
            await first.FillAsync(source, cancellationToken).ConfigureAwait(false);
            if (first.IsFull && first.Length != length)
            {
                (var part, first) = (first, null);
                return await new StreamUpload(sender, pool, source, length, partSize).RunAsync(bucket, key, options, part, cancellationToken).ConfigureAwait(false);
            }

            if (length is { } expected && (!first.IsFull || await source.ReadPastEndAsync(cancellationToken).ConfigureAwait(false) > 0))
            {
                throw StreamUpload.WrongLength(expected);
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
        string bucket, ObjectKey key, ReadOnlySequence<byte> content, FileRange? file, PutOptions? options, CancellationToken cancellationToken)
    {
        using var request = sender.CreateRequest(HttpMethod.Put, bucket, key);
        ObjectHeaders.Describe(request.Headers, options);
        ObjectHeaders.AddCondition(request.Headers, options);
        _ = file is null ? sender.Protection.AttachPayload(request, content) : sender.Protection.AttachPayload(request, file);
        using var reply = await sender.SendAsync(request, options is { IfNotExists: true } ? 412 : 0, cancellationToken).ConfigureAwait(false);
        options?.Progress?.Report(request.BodyLength);
        return reply.IsSuccess
            ? new PutResult { Length = request.BodyLength, ETag = reply.Header("ETag"), VersionId = reply.Header("x-amz-version-id") }
            : new PutResult { AlreadyExisted = true };
    }

    private Task<PutResult> PutPartsAsync(string bucket, ObjectKey key, ReadOnlySequence<byte> content, PutOptions? options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        var partSize = MultipartUpload.PartSizeFor(content.Length, sender.Options.PartSize);
        return upload.RunAsync(content.Length, partSize, (number, offset, length, stop) => upload.UploadPartAsync(number, content.Slice(offset, length), stop), cancellationToken);
    }
}

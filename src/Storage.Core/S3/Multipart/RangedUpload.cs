using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>Reads a source's parts in parallel, for a source whose single connection is slower than the store.</summary>
internal sealed class RangedUpload(S3Sender sender, BlockPool pool, RangeOpener openRange, long length, int concurrency)
{
    public Task<PutResult> RunAsync(string bucket, ObjectKey key, PutOptions? options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        var partSize = MultipartUpload.PartSizeWithin(pool, length, sender.Options.PartSize);
        return upload.RunAsync(MovePartsAsync, cancellationToken);

        Task MovePartsAsync() => ParallelParts.RunAsync(concurrency, length, partSize, MovePartAsync, cancellationToken);

        async Task MovePartAsync(int number, long offset, long count, CancellationToken stop)
        {
            using var part = pool.CreateChain(count, expectsToFill: true);
            using (var range = openRange(offset, count))
            {
                await part.FillAsync(range, stop).ConfigureAwait(false);
            }

            if (!part.IsFull)
            {
                throw StreamUpload.WrongLengthException(length);
            }

            await upload.UploadPartAsync(number, part.Content, stop).ConfigureAwait(false);
        }
    }
}

using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>Reads a source's parts side by side, for a source whose single connection is slower than the store.</summary>
internal sealed class RangedUpload(S3Sender sender, BlockPool pool, RangeOpener openRange, long length, int concurrency)
{
    public Task<PutResult> RunAsync(string bucket, ObjectKey key, PutOptions? options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        var partSize = StreamUpload.PartSizeWithin(pool, length, sender.Options.PartSize);
        return upload.RunAsync(() => ParallelParts.RunAsync(concurrency, length, partSize, MovePartAsync, cancellationToken), cancellationToken);

        async Task MovePartAsync(int number, long offset, long count, CancellationToken stop)
        {
            using var part = pool.CreateChain(count, expectsToFill: true);
            using (var range = openRange(offset, count))
            {
                await part.FillAsync(range, stop).ConfigureAwait(false);
            }

            await upload.UploadPartAsync(number, part.IsFull ? part.Content : throw StreamUpload.WrongLength(length), stop).ConfigureAwait(false);
        }
    }
}

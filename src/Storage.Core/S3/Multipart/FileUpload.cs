using Microsoft.Win32.SafeHandles;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>Sends a large file straight from the disk. A retry reads again, so each request takes one block, whatever its size.</summary>
internal sealed class FileUpload(S3Sender sender, BlockPool pool, SafeFileHandle file, long start, long length)
{
    private readonly DateTime _modified = File.GetLastWriteTimeUtc(file);

    public async Task<PutResult> RunAsync(string bucket, ObjectKey key, PutOptions? options, CancellationToken cancellationToken)
    {
        try
        {
            // Two parts would take four requests, and save less time than the other two cost.
            if (length <= Math.Min(2 * sender.Options.PartSize, S3Rules.MaxPartSize))
            {
                return await PutWholeAsync(bucket, key, options, cancellationToken).ConfigureAwait(false);
            }

            return await PutPartsAsync(bucket, key, options, cancellationToken).ConfigureAwait(false);
        }
        catch (S3Exception) when (HasChanged())
        {
            // The bytes changed after they were hashed, so the file is at fault and not the store.
            throw FileRange.ChangedException();
        }
    }

    private async Task<PutResult> PutWholeAsync(string bucket, ObjectKey key, PutOptions? options, CancellationToken cancellationToken)
    {
        var range = await OpenAsync(0, length, cancellationToken).ConfigureAwait(false);
        await using (range.ConfigureAwait(false))
        {
            var writer = new ObjectWriter(sender);
            return await writer.PutWholeAsync(bucket, key, default, range, options, cancellationToken).ConfigureAwait(false);
        }
    }

    private Task<PutResult> PutPartsAsync(string bucket, ObjectKey key, PutOptions? options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        return upload.RunAsync(length, MultipartUpload.PartSizeFor(length, sender.Options.PartSize), SendPartAsync, cancellationToken);

        async Task SendPartAsync(int number, long offset, long count, CancellationToken stop)
        {
            // Lets parts be hashed in parallel.
            await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
            var range = await OpenAsync(offset, count, stop).ConfigureAwait(false);
            await using (range.ConfigureAwait(false))
            {
                await upload.UploadPartAsync(number, range, stop).ConfigureAwait(false);
            }
        }
    }

    private async ValueTask<FileRange> OpenAsync(long offset, long count, CancellationToken cancellationToken)
    {
        var block = await pool.RentAsync(cancellationToken).ConfigureAwait(false);
        return new FileRange(file, start + offset, count, HasChanged, block);
    }

    private bool HasChanged() => RandomAccess.GetLength(file) != start + length || File.GetLastWriteTimeUtc(file) != _modified;
}

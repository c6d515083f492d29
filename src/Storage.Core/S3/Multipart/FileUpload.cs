using Microsoft.Win32.SafeHandles;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>Sends a large file's parts straight from the file. A retry reads its part again, so each takes one block, whatever its size.</summary>
internal sealed class FileUpload(S3Sender sender, BlockPool pool, SafeFileHandle file, long start, long length)
{
    private readonly DateTime _modified = File.GetLastWriteTimeUtc(file);

    private bool HasChanged => RandomAccess.GetLength(file) != start + length || File.GetLastWriteTimeUtc(file) != _modified;

    public Task<PutResult> RunAsync(string bucket, ObjectKey key, PutOptions? options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        var partSize = MultipartUpload.PartSizeFor(length, sender.Options.PartSize);
        return upload.RunAsync(SendPartsAsync, cancellationToken);

        async Task SendPartsAsync()
        {
            try
            {
                await ParallelParts.RunAsync(sender.Options.PartConcurrency, length, partSize, SendPartAsync, cancellationToken).ConfigureAwait(false);
            }
            catch (S3Exception) when (HasChanged)
            {
                // The store refused a part that no longer matches its checksum. That is the file's doing.
                throw FileRange.Changed();
            }

            if (HasChanged)
            {
                throw FileRange.Changed();
            }
        }

        async Task SendPartAsync(int number, long offset, long count, CancellationToken stop)
        {
            // Lets parts be hashed side by side.
            await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
            var range = new FileRange(file, start + offset, count, await pool.RentAsync(stop).ConfigureAwait(false));
            await using (range.ConfigureAwait(false))
            {
                await upload.UploadPartAsync(number, range, stop).ConfigureAwait(false);
            }
        }
    }
}

using Microsoft.Win32.SafeHandles;
using Storage.Common;
using Storage.Core.Buffers;

namespace Storage.Core.S3;

/// <summary>Downloads one state of an object in parallel ranges, into a file that gets its name only when it is whole.</summary>
internal sealed class FileDownload(
    ObjectReader reader, BlockPool pool, S3ClientOptions options, string bucket, ObjectKey key, IProgress<long>? progress)
{
    private readonly Lock _lock = new();
    private long _total;

    public async Task RunAsync(long length, string? etag, string path, CancellationToken cancellationToken)
    {
        var staged = Path.Join(Path.GetDirectoryName(Path.GetFullPath(path)), $".{Guid.NewGuid():N}.part");
        try
        {
            using (var file = File.OpenHandle(staged, FileMode.CreateNew, FileAccess.Write, preallocationSize: length))
            {
                PartMover fetch = (_, offset, count, stop) => FetchAsync(file, etag, offset, offset + count, stop);
                await ParallelParts.RunAsync(options.PartConcurrency, length, options.PartSize, fetch, cancellationToken)
                    .ConfigureAwait(false);
                RandomAccess.FlushToDisk(file);
            }

            File.Move(staged, path, overwrite: true);
        }
        finally
        {
            File.Delete(staged);
        }
    }

    private async Task FetchAsync(SafeFileHandle file, string? etag, long at, long end, CancellationToken cancellationToken)
    {
        using var block = await pool.RentAsync(cancellationToken).ConfigureAwait(false);
        for (var attempts = 1; at < end; attempts++)
        {
            var rest = new GetOptions { Offset = at, Length = end - at, IfMatch = etag };
            using var download = await reader.GetAsync(bucket, key, rest, cancellationToken).ConfigureAwait(false);
            try
            {
                while (at < end)
                {
                    var read = await download.Content.ReadAsync(block.Memory, cancellationToken).ConfigureAwait(false);
                    if (read == 0)
                    {
                        throw new S3Exception(200, S3Exception.InvalidReply, "A range ended early.");
                    }

                    RandomAccess.Write(file, block.Memory.Span[..read], at);
                    at += read;
                    Report(read);
                }
            }
            catch (S3Exception) when (attempts < options.MaxAttempts)
            {
                // The body broke off. The next attempt asks for the rest.
            }
        }
    }

    private void Report(int bytes)
    {
        lock (_lock)
        {
            _total += bytes;
            progress?.Report(_total);
        }
    }
}

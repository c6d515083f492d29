using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>Cuts a stream into equal parts.</summary>
/// <remarks>Each stays in its blocks until the store confirms it, so a retry reads nothing twice.</remarks>
internal sealed class StreamUpload(S3Sender sender, BlockPool pool, Stream source, long? length, long partSize)
{
    public static IOException WrongLengthException(long expected) =>
        new($"The stream does not hold the {expected} bytes that were announced. Nothing was stored.");

    /// <summary>Takes over <paramref name="first"/>, uploads it, and then the rest of the stream.</summary>
    public async Task<PutResult> RunAsync(
        string bucket, ObjectKey key, PutOptions? options, BlockChain first, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(sender, bucket, key, options, sender.Protection.UsesCrc32);
        BlockChain? unsent = first;
        try
        {
            return await upload.RunAsync(SendPartsAsync, cancellationToken).ConfigureAwait(false);
        }
        finally
        {
            unsent?.Dispose();
        }

        Task SendPartsAsync() => ParallelParts.RunAsync(sender.Options.PartConcurrency, StartPartsAsync, cancellationToken);

        async Task StartPartsAsync(ParallelParts parts)
        {
            long total = 0;
            for (var number = 1; unsent is { Length: > 0 }; number++)
            {
                if (number > MultipartUpload.MaxParts)
                {
                    throw new S3Exception(
                        0,
                        S3Exception.EntityTooLarge,
                        $"A stream of unknown length may have {MultipartUpload.MaxParts} parts of {partSize} bytes. Raise the part size.");
                }

                var part = unsent;
                total += part.Length;
                var isLast = !part.IsFull || total == length;
                unsent = null;
                await parts.AddAsync(SendPartAsync(upload, number, part, parts.Token)).ConfigureAwait(false);
                if (!isLast)
                {
                    var remaining = length - total;
                    unsent = pool.CreateChain(Math.Min(partSize, remaining ?? partSize), expectsToFill: true);
                    await unsent.FillAsync(source, parts.Token).ConfigureAwait(false);
                }
            }

            // An empty last chain still holds its reservation.
            unsent?.Dispose();
            unsent = null;
            if (length is not { } expected)
            {
                return;
            }

            if (total != expected || await source.ReadPastEndAsync(parts.Token).ConfigureAwait(false) > 0)
            {
                throw WrongLengthException(expected);
            }
        }
    }

    private static async Task SendPartAsync(MultipartUpload upload, int number, BlockChain part, CancellationToken cancellationToken)
    {
        using (part)
        {
            // Lets the next part be read while this one is hashed.
            await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
            await upload.UploadPartAsync(number, part.Content, cancellationToken).ConfigureAwait(false);
        }
    }
}

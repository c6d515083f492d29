using System.Buffers;
using Microsoft.Win32.SafeHandles;

namespace Storage.Core.S3.Http;

/// <summary>A body that stays in its file. It passes through one block: once for its checksum, and once for each attempt.</summary>
/// <remarks>Reads block, as on Unix an asynchronous file read only blocks another thread of the pool.</remarks>
internal sealed class FileRange(SafeFileHandle file, long offset, long length, Func<bool> hasChanged, IMemoryOwner<byte> block)
    : IAsyncDisposable
{
    // An abandoned attempt may still be sending. Neither the next one nor the pool gets the block before it has stopped.
    private readonly SemaphoreSlim _blockLock = new(1);
    private bool _isDisposed;

    public long Length => length;

    /// <summary>Why the file could not be read. The HTTP library reports that as its own failure.</summary>
    public IOException? ReadFailure { get; private set; }

    public static IOException ChangedException() => new("The file changed while it was being read. Nothing was stored.");

    public void AppendTo(BodyHasher hasher)
    {
        long at = 0;
        while (at < length)
        {
            var chunk = Read(at);
            hasher.Append(chunk.Span);
            at += chunk.Length;
        }
    }

    public async Task WriteToAsync(Stream connection, S3Request request, CancellationToken cancellationToken)
    {
        await _blockLock.WaitAsync(cancellationToken).ConfigureAwait(false);
        try
        {
            ObjectDisposedException.ThrowIf(_isDisposed, this);
            long at = 0;
            while (at < length)
            {
                var chunk = Read(at);
                request.BeforePublish?.Invoke();
                await connection.WriteAsync(chunk, cancellationToken).ConfigureAwait(false);
                request.Silence.NoteProgress();
                at += chunk.Length;
            }
        }
        finally
        {
            _blockLock.Release();
        }
    }

    public async ValueTask DisposeAsync()
    {
        await _blockLock.WaitAsync().ConfigureAwait(false);
        _isDisposed = true;
        block.Dispose();
        _blockLock.Release();
    }

    private Memory<byte> Read(long at)
    {
        try
        {
            var space = block.Memory[..(int)Math.Min(block.Memory.Length, length - at)];
            var read = RandomAccess.Read(file, space.Span, offset + at);

            // Without its last bytes a request is incomplete, so no store can publish it.
            var isLastChunk = at + read == length;
            if (read == 0 || (isLastChunk && hasChanged()))
            {
                throw ChangedException();
            }

            return space[..read];
        }
        catch (IOException failure)
        {
            ReadFailure = failure;
            throw;
        }
    }
}

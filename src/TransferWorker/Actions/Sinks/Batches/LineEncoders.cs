using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>The few encoders that all routes share. Each takes megabytes outside the pool, so none is kept for a partition.</summary>
internal sealed class LineEncoders : IDisposable
{
    private const int MaxEncoders = 2;

    private readonly SemaphoreSlim _free = new(MaxEncoders);
    private readonly ObjectPool<LineEncoder> _idle = new();

    // Each gzip stream takes and frees a third of a MiB, on any thread.
    public LineEncoders() => Malloc.Tune();

    /// <inheritdoc cref="LineEncoder.EncodeAsync"/>
    public async Task<string> EncodeAsync(IEnumerable<Row> rows, Codec codec, BlockChain content, CancellationToken cancellationToken)
    {
        await _free.WaitAsync(cancellationToken);
        var encoder = _idle.Take() ?? new LineEncoder();
        try
        {
            var hash = await encoder.EncodeAsync(rows, codec, content, cancellationToken);
            _idle.Return(encoder);
            return hash;
        }
        catch
        {
            // It stopped in the middle of an object.
            encoder.Dispose();
            throw;
        }
        finally
        {
            _free.Release();
        }
    }

    public void Dispose()
    {
        while (_idle.Take() is { } encoder)
        {
            encoder.Dispose();
        }

        _free.Dispose();
    }
}

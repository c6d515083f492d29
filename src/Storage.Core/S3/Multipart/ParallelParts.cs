using System.Runtime.ExceptionServices;

namespace Storage.Core.S3.Multipart;

/// <summary>Runs an upload's parts a few at a time, and sees that the upload ends either completed or aborted.</summary>
internal sealed class ParallelParts : IDisposable
{
    private readonly CancellationTokenSource _stop;
    private readonly List<Task> _running = [];
    private readonly int _concurrency;
    private Exception? _firstFailure;

    private ParallelParts(int concurrency, CancellationToken cancellationToken) =>
        (_concurrency, _stop) = (concurrency, CancellationTokenSource.CreateLinkedTokenSource(cancellationToken));

    /// <summary>Cancelled by the caller, or by the first part that fails.</summary>
    public CancellationToken Token => _stop.Token;

    public static async Task<PutResult> RunAsync(MultipartUpload upload, int concurrency, Func<ParallelParts, Task> startParts, CancellationToken cancellationToken)
    {
        using var parts = new ParallelParts(concurrency, cancellationToken);
        try
        {
            await upload.CreateAsync(cancellationToken).ConfigureAwait(false);
            await parts.WatchAsync(startParts(parts)).ConfigureAwait(false);

            // Every part must have let go of its buffers, and of the store, before an abort.
            await Task.WhenAll(parts._running).ConfigureAwait(false);
            if (parts._firstFailure is { } failure)
            {
                ExceptionDispatchInfo.Throw(failure);
            }

            return await upload.CompleteAsync(cancellationToken).ConfigureAwait(false);
        }
        catch
        {
            await upload.AbortAsync().ConfigureAwait(false);
            throw;
        }
    }

    /// <summary>Takes on a part that has started, and waits until another may start.</summary>
    public async Task AddAsync(Task part)
    {
        _running.Add(WatchAsync(part));
        if (_running.Count >= _concurrency)
        {
            _running.Remove(await Task.WhenAny(_running).ConfigureAwait(false));
        }

        Token.ThrowIfCancellationRequested();
    }

    public void Dispose() => _stop.Dispose();

    private async Task WatchAsync(Task work)
    {
        try
        {
            await work.ConfigureAwait(false);
        }
        catch (Exception failure)
        {
            Interlocked.CompareExchange(ref _firstFailure, failure, null);
            await _stop.CancelAsync().ConfigureAwait(false);
        }
    }
}

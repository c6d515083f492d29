using System.Runtime.ExceptionServices;

namespace Storage.Common;

/// <summary>Moves one part of an object whose length is known.</summary>
internal delegate Task PartMover(int number, long offset, long length, CancellationToken cancellationToken);

/// <summary>Runs an object's parts a few at a time. The first that fails stops the others.</summary>
internal sealed class ParallelParts : IDisposable
{
    private readonly CancellationTokenSource _stop;
    private readonly List<Task> _running = [];
    private readonly int _concurrency;
    private Exception? _firstFailure;

    private ParallelParts(int concurrency, CancellationToken cancellationToken)
    {
        _concurrency = concurrency;
        _stop = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken);
    }

    /// <summary>Cancelled by the caller, or by the first part that fails.</summary>
    public CancellationToken Token => _stop.Token;

    /// <summary>Completes or fails only after every part has ended, so that none still holds a buffer or a request.</summary>
    public static async Task RunAsync(int concurrency, Func<ParallelParts, Task> startParts, CancellationToken cancellationToken)
    {
        using var parts = new ParallelParts(concurrency, cancellationToken);
        await parts.WatchAsync(startParts(parts)).ConfigureAwait(false);
        await Task.WhenAll(parts._running).ConfigureAwait(false);
        if (parts._firstFailure is { } failure)
        {
            ExceptionDispatchInfo.Throw(failure);
        }
    }

    /// <summary>Cuts a known length into parts, numbered from 1, and moves each.</summary>
    public static Task RunAsync(int concurrency, long length, long partSize, PartMover move, CancellationToken cancellationToken)
    {
        return RunAsync(concurrency, StartPartsAsync, cancellationToken);

        async Task StartPartsAsync(ParallelParts parts)
        {
            var number = 1;
            for (long offset = 0; offset < length; offset += partSize)
            {
                var part = move(number, offset, Math.Min(partSize, length - offset), parts.Token);
                await parts.AddAsync(part).ConfigureAwait(false);
                number++;
            }
        }
    }

    /// <summary>Tracks a part that has started, and waits until another may start.</summary>
    public async Task AddAsync(Task part)
    {
        _running.Add(WatchAsync(part));
        if (_running.Count >= _concurrency)
        {
            var finished = await Task.WhenAny(_running).ConfigureAwait(false);
            _running.Remove(finished);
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

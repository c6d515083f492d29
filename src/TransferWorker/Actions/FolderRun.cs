using System.Runtime.CompilerServices;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources.Folders;

namespace TransferWorker.Actions;

/// <summary>Works through a folder's files on the message's own worker, and on any that are idle.</summary>
/// <remarks>
/// The own worker never waits for another to start, so folders cannot deadlock. A borrowed one leaves after its current
/// file as soon as a message wants it.
/// </remarks>
internal sealed class FolderRun(IWorkContext work, int mostWorkers, TimeProvider clock, CancellationToken cancellationToken) : IDisposable
{
    // So many passing failures in a row are the source's, and the remaining files would only wait for the same.
    private const int MostFailuresInARow = 50;

    private readonly Lock _lock = new();
    private readonly SemaphoreSlim _listing = new(1);
    private readonly CancellationTokenSource _stop = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken);
    private readonly TaskCompletionSource _finished = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private IAsyncEnumerator<FoundFile> _files = null!;
    private Func<Task> _errand = null!;
    private int _workers = 1;
    private Outcome _outcome = Outcome.Ignored;
    private (int Done, int Failed, int FailedInARow) _counts;
    private (SourceAddress File, Failure Failure)? _deciding;
    private Failure? _fatal;

    public required Func<SourceAddress, CancellationToken, ValueTask<Completion>> Process { get; init; }

    public required Action<SourceAddress, Failure> Report { get; init; }

    public async Task<Completion> RunAsync(SourceAddress folder, Func<CancellationToken, IAsyncEnumerable<FoundFile>> find)
    {
        await using var files = find(_stop.Token).GetAsyncEnumerator(_stop.Token);
        (_files, _errand) = (files, () => WorkAsync(isBorrowed: true));
        await WorkAsync(isBorrowed: false);
        await _finished.Task;
        cancellationToken.ThrowIfCancellationRequested();
        if (_fatal is null && _deciding is var (file, failure))
        {
            var detail = $"{_counts.Failed} of {_counts.Failed + _counts.Done} files below {folder} failed, such as {file.Path[folder.Path.Length..]}: {failure.Detail}";
            _fatal = new Failure(failure.Kind, failure.Stage, failure.Reason, detail) { RetryAfter = failure.RetryAfter };
        }

        return _fatal is null ? new Completion(_outcome) : throw new TransferException(_fatal with { WasRetried = true });
    }

    public void Dispose()
    {
        _stop.Dispose();
        _listing.Dispose();
    }

    private async Task WorkAsync(bool isBorrowed)
    {
        try
        {
            while (!(isBorrowed && work.IsWorkerWanted) && await NextAsync() is { } found)
            {
                if (Interlocked.Increment(ref _workers) > mostWorkers || !work.TryBorrowWorker(_errand))
                {
                    Interlocked.Decrement(ref _workers);
                }

                Note(found.Address, found.Problem ?? await AttemptAsync(found.Address));
            }
        }
        catch (Exception exception)
        {
            Interlocked.CompareExchange(ref _fatal, Failure.From(exception, Stage.Source), null);
            await _stop.CancelAsync();
        }

        if (Interlocked.Decrement(ref _workers) == 0)
        {
            _finished.SetResult();
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<FoundFile?> NextAsync()
    {
        await _listing.WaitAsync(_stop.Token);
        try
        {
            return await _files.MoveNextAsync() ? _files.Current : null;
        }
        finally
        {
            _listing.Release();
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<Failure?> AttemptAsync(SourceAddress file)
    {
        for (var tries = 1; ; tries++)
        {
            try
            {
                var completion = await Process(file, _stop.Token);
                work.CountProgress(completion);
                lock (_lock)
                {
                    _outcome = completion.Add(new Completion(_outcome)).Outcome;
                }

                return null;
            }
            catch (TransferException exception) when (exception.Failure.Kind != FailureKind.Outage)
            {
                // Another message has the host's turns. Giving up for that would throw away the files done so far.
                var waitsForTurn = exception.Failure.Reason == Reason.Busy && _counts.FailedInARow == 0;
                tries -= waitsForTurn ? 1 : 0;
                if (!waitsForTurn && !QuickRetry.Suits(exception.Failure, tries))
                {
                    return exception.Failure;
                }

                await Task.Delay(exception.Failure.RetryAfter + (QuickRetry.FirstDelay * Math.Max(tries, 1)), clock, _stop.Token);
            }
        }
    }

    private void Note(SourceAddress file, Failure? failure)
    {
        lock (_lock)
        {
            if (failure is null)
            {
                _counts = (_counts.Done + 1, _counts.Failed, 0);
                return;
            }

            _counts = (_counts.Done, _counts.Failed + 1, failure.Kind == FailureKind.Permanent ? 0 : _counts.FailedInARow + 1);
            _deciding = failure.Outranks(_deciding?.Failure) ? (file, failure) : _deciding;
        }

        Report(file, failure);
        if (_counts.FailedInARow >= MostFailuresInARow)
        {
            throw new TransferException(failure);
        }
    }
}

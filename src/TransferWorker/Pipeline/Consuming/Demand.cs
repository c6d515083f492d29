using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Works out how many messages a consumer should ask for: those that can start now, or within about a second.</summary>
/// <remarks>
/// Fetching ahead hides the queue's latency while messages are quick. It follows the recent pace, so a worker busy with
/// large files keeps nothing from other replicas. The caller locks.
/// </remarks>
internal sealed class Demand(int workers)
{
    /// <summary>The places for messages that wait for another try, on top of <see cref="MaxHeld"/>.</summary>
    public const int MaxWaiting = 1000;

    private long _second;
    private int _finishedInSecond;
    private int _finishedInSecondBefore;

    /// <summary>Messages asked for by polls that have not returned.</summary>
    public int Requested { get; set; }

    /// <summary>A FIFO receive can bring ten messages that have use for just one worker.</summary>
    public static int MaxHeld(int workers) => IMessageQueue.MaxBatchSize * (workers + 4);

    public void RecordFinished(TimeSpan now)
    {
        var second = (long)now.TotalSeconds;
        if (second > _second)
        {
            _finishedInSecondBefore = second == _second + 1 ? _finishedInSecond : 0;
            _finishedInSecond = 0;
            _second = second;
        }

        _finishedInSecond++;
    }

    /// <summary>The size of the next receive, or 0 if none is due.</summary>
    public int GetBatchSize(int room, int held, int allowedBySize, TimeSpan now)
    {
        var prefetch = Math.Min(GetPace(now), (2 * workers) + IMessageQueue.MaxBatchSize);
        var wanted = room + prefetch - Requested;

        // At a good pace a full batch is only moments away, and SQS bills by the request.
        var minBatchSize = Math.Clamp(prefetch, 1, IMessageQueue.MaxBatchSize);
        if (wanted < minBatchSize)
        {
            return 0;
        }

        return Math.Clamp(Math.Min(wanted, CountAllowed(held, allowedBySize)), 0, IMessageQueue.MaxBatchSize);
    }

    /// <summary>How many more messages may be held, whether they could start or not.</summary>
    public int CountAllowed(int held, int allowedBySize) => Math.Min(MaxHeld(workers) - held, allowedBySize) - Requested;

    /// <summary>The messages finished in this second or the one before, whichever had more.</summary>
    private int GetPace(TimeSpan now) => ((long)now.TotalSeconds - _second) switch
    {
        0 => Math.Max(_finishedInSecond, _finishedInSecondBefore),
        1 => _finishedInSecond,
        _ => 0,
    };
}

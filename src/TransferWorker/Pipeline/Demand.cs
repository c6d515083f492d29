using TransferWorker.Model;

namespace TransferWorker.Pipeline;

/// <summary>Works out how many messages a route should ask for: those that can start now, or within about a second.</summary>
/// <remarks>
/// Fetching ahead hides the queue's latency while messages are quick. It follows the recent pace, so a worker busy with
/// large files keeps nothing from other replicas. The caller locks.
/// </remarks>
internal sealed class Demand(int workers)
{
    // Bodies are strings outside the memory budget, and one can have a million characters.
    private const long MostBodyCharacters = 8 << 20;

    private long _second;
    private int _finishedThisSecond;
    private int _finishedLastSecond;
    private int _typicalBodyLength = 1;

    /// <summary>A FIFO receive can bring ten messages that have use for just one worker.</summary>
    public static int MostHeld(int workers) => IMessageQueue.MaxBatchSize * (workers + 4);

    /// <summary>Messages asked for by polls that have not returned.</summary>
    public int Requested { get; set; }

    public void NoteReceived(int bodyLength) => _typicalBodyLength = Math.Max(bodyLength + 1, _typicalBodyLength - (_typicalBodyLength / 16));

    public void NoteFinished(TimeSpan now)
    {
        Roll(now);
        _finishedThisSecond++;
    }

    /// <summary>The size of the next receive, or 0 if none is due.</summary>
    public int NextBatch(int room, int held, long heldCharacters, TimeSpan now)
    {
        Roll(now);
        var ahead = Math.Min(Math.Max(_finishedThisSecond, _finishedLastSecond), (2 * workers) + IMessageQueue.MaxBatchSize);
        var wanted = room + ahead - Requested;
        var allowed = Math.Min(MostHeld(workers) - held, (MostBodyCharacters - heldCharacters) / _typicalBodyLength) - Requested;

        // At a good pace a full batch is only moments away, and SQS bills by the request.
        return wanted < Math.Clamp(ahead, 1, IMessageQueue.MaxBatchSize) ? 0 : (int)Math.Clamp(Math.Min(wanted, allowed), 0, IMessageQueue.MaxBatchSize);
    }

    private void Roll(TimeSpan now)
    {
        var second = (long)now.TotalSeconds;
        if (second > _second)
        {
            _finishedLastSecond = second == _second + 1 ? _finishedThisSecond : 0;
            (_second, _finishedThisSecond) = (second, 0);
        }
    }
}

using Storage.Core.Buffers;

namespace TransferWorker.Model;

/// <summary>When a batch is written, at the latest.</summary>
/// <param name="MaxSize">The bytes of its lines, before compression.</param>
/// <param name="MaxMessages">Its rows.</param>
/// <param name="MaxAge">From its first row.</param>
internal sealed record BatchLimits(long MaxSize, int MaxMessages, TimeSpan MaxAge);

/// <summary>A sink that makes a row of each message, in the receipt's <see cref="IRowDraft"/>, and later writes many as one object.</summary>
internal interface IBatchSink : ISink
{
    BatchLimits Limits { get; }

    /// <summary>The route's part of <c>MemoryBudget</c>, for the messages of its batches.</summary>
    long MemoryBudget { get; }

    /// <summary>It may be called again for the same rows, and then gives the object the same name.</summary>
    Task<Completion> WriteBatchAsync(
        string partition, IEnumerable<Row> rows, long size, BufferOwner owner, CancellationToken cancellationToken);
}

/// <summary>Where a sink puts the line that a message becomes.</summary>
internal interface IRowDraft
{
    /// <summary>Waits for space for the line's own bytes. It is called once, and the caller waits for no memory while it has the space.</summary>
    ValueTask<Memory<byte>> ReserveAsync(long length, CancellationToken cancellationToken);

    /// <param name="partition">Rows with the same share an object.</param>
    /// <param name="length">How much of the space was used.</param>
    /// <param name="bodyAt">Where the message's body belongs among those bytes, if the line has it exactly as it was received.</param>
    void Commit(ReadOnlySpan<char> partition, int length, int? bodyAt);
}

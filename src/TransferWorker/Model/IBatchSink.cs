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
    Task<WrittenObject> WriteBatchAsync(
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

    /// <summary>For a list: the space holds many lines, which may go to different objects.</summary>
    /// <param name="runs">At least one.</param>
    /// <param name="failure">Set if some elements gave no line. The message is then given up once the others are stored.</param>
    void CommitList(ReadOnlySpan<LineRun> runs, Failure? failure);
}

/// <summary>Lines of one list that lie together in its space, and go into one object.</summary>
/// <param name="Partition">Runs with the same may share an object.</param>
/// <param name="Bytes">Their place, with a line break between two lines but none at the end.</param>
/// <param name="Lines">How many they are.</param>
internal readonly record struct LineRun(string Partition, Range Bytes, int Lines);

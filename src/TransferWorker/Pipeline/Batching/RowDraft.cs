using System.Buffers;
using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Pipeline.Batching;

/// <summary>Space for a message and, behind it, its line. One instance serves one message after another.</summary>
internal sealed class RowDraft(Batcher batcher, MessageContent content) : IRowDraft
{
    private const int MaxKeptRuns = 256;

    private readonly ArrayBufferWriter<char> _partition = new();
    private Memory<byte> _space;

    public bool IsCommitted { get; private set; }

    public ReadOnlySpan<char> Partition => _partition.WrittenSpan;

    /// <summary>Empty unless the message is a list.</summary>
    public List<LineRun> Runs { get; } = [];

    /// <summary>Why some elements of the list gave no line.</summary>
    public Failure? ListFailure { get; private set; }

    private int MessageLength => content.Received.PackedLength;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<Memory<byte>> ReserveAsync(long length, CancellationToken cancellationToken)
    {
        Clear();
        var lineStart = MessageLength + Row.PrefixLength;
        _space = await batcher.RentAsync(lineStart + length, cancellationToken);
        return _space[lineStart..];
    }

    public void Commit(ReadOnlySpan<char> partition, int length, int? bodyAt)
    {
        _space = RowMemory.Shrink(_space, MessageLength + Row.PrefixLength + length);
        Row.WritePrefix(_space.Span[MessageLength..], length, bodyAt);
        _partition.ResetWrittenCount();
        _partition.Write(partition);
        IsCommitted = true;
    }

    public void CommitList(ReadOnlySpan<LineRun> runs, Failure? failure)
    {
        Row.WritePrefix(_space.Span[MessageLength..], _space.Length - MessageLength - Row.PrefixLength, bodyAt: null);
        Runs.AddRange(runs);
        ListFailure = failure;
        IsCommitted = true;
    }

    /// <summary>Passes on the duty to return the space.</summary>
    public Memory<byte> TakeSpace()
    {
        var space = _space;
        _space = default;
        return space;
    }

    public void Clear()
    {
        NativeBytes.Return(TakeSpace());
        ListFailure = null;
        Runs.Clear();
        Runs.Capacity = Math.Min(Runs.Capacity, MaxKeptRuns);
        IsCommitted = false;
    }
}

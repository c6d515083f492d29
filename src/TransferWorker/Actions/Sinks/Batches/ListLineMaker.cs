using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using TransferWorker.Actions.Sinks.Archive;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Turns the elements of a list into lines, with those of one partition together. One instance serves one list after another.</summary>
internal sealed class ListLineMaker(MessagePlanner planner, Partitions partitions, LineFormat format, BatchLimits limits, long memoryBudget)
{
    // Each further run has objects on the managed heap. Space that is reserved and left unused keeps their number bounded.
    private const int PaddingPerPartition = 1200;

    private readonly ObjectTarget _target = new();
    private readonly EnvelopeWriter? _envelope = format == LineFormat.Envelope ? new() : null;
    private readonly Dictionary<string, int> _positions = [];
    private readonly List<string> _partitions = [];
    private readonly List<(int Partition, int Element)> _lines = [];
    private readonly List<LineRun> _runs = [];

    private ReadOnlySpan<byte> End => _envelope is null ? default : EnvelopeWriter.End;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask WriteAsync(Item message, ElementList elements, IRowDraft draft, CancellationToken cancellationToken)
    {
        try
        {
            var (length, failure) = Plan(message, elements);
            if (_lines.Count == 0)
            {
                ThrowIfSet(failure);
                return;
            }

            var runs = _partitions.Count + (_lines.Count / limits.MaxMessages);
            var padding = Math.Min((runs - 1L) * PaddingPerPartition, memoryBudget / 8);
            var space = await draft.ReserveAsync(length + padding, cancellationToken);
            WriteRuns(message.Message, elements, space.Span);
            draft.CommitList(CollectionsMarshal.AsSpan(_runs), failure);
        }
        finally
        {
            Clear();
        }
    }

    private static void ThrowIfSet(Failure? failure)
    {
        if (failure is not null)
        {
            throw new TransferException(failure);
        }
    }

    /// <summary>Gives each element its partition. Returns the most bytes that the lines take, and why some elements have none.</summary>
    private (long Length, Failure? Failure) Plan(in Item message, ElementList elements)
    {
        var length = 0L;
        (int Index, Failure Failure)? firstFailed = null;
        for (var index = 0; index < elements.Count; index++)
        {
            try
            {
                var element = elements[index];
                RowMaker.RequireUtf8(element.Json.Span);
                planner.Render(_target, message with { Element = element });
                _lines.Add((FindPosition(partitions.Identify(_target)), index));
                length += StartOf(message.Message, index).Length + element.Json.Length + End.Length + 1;
            }
            catch (TransferException unusable)
            {
                firstFailed ??= (index, unusable.Failure);
            }
        }

        _lines.Sort();
        return firstFailed is var (failedIndex, failure)
            ? (length, failure with { Detail = elements.Describe(elements.Count - _lines.Count, failedIndex, failure) })
            : (length, null);
    }

    private int FindPosition(ReadOnlySpan<char> partition)
    {
        if (!_positions.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(partition, out var position))
        {
            position = _partitions.Count;
            _partitions.Add(partition.ToString());
            _positions.Add(_partitions[position], position);
        }

        return position;
    }

    private void WriteRuns(MessageContent message, ElementList elements, Span<byte> space)
    {
        var end = 0;
        foreach (var (partition, index) in _lines)
        {
            var start = end;
            end += RowMaker.Compose(StartOf(message, index), elements[index].Json.Span, End, space[start..]);
            AddLine(_partitions[partition], start, end);
            space[end++] = (byte)'\n';
        }
    }

    /// <summary>A run never holds more than a batch may.</summary>
    private void AddLine(string partition, int start, int end)
    {
        if (_runs is [.., var run]
            && run.Partition == partition
            && run.Lines < limits.MaxMessages
            && end - run.Bytes.Start.Value < limits.MaxSize)
        {
            _runs[^1] = run with { Bytes = run.Bytes.Start..end, Lines = run.Lines + 1 };
            return;
        }

        _runs.Add(new LineRun(partition, start..end, Lines: 1));
    }

    private ReadOnlySpan<byte> StartOf(MessageContent message, int index) =>
        _envelope is null ? default : _envelope.WriteStart(message, isJson: true, index).Span;

    private void Clear()
    {
        _positions.Clear();
        _partitions.Clear();
        _lines.Clear();
        _runs.Clear();
        _envelope?.Trim();
    }
}

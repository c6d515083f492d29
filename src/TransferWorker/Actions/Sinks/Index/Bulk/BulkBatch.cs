using System.Buffers;
using System.Buffers.Binary;
using System.Buffers.Text;
using System.Text;
using Storage.Common;
using Storage.Core.Buffers;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>One row in a batch: where its two lines stand, and the cluster's last answer for it.</summary>
internal record struct BulkItem(int Start, int Length, long Line, short Status);

/// <summary>Rows as NDJSON in the pool's blocks. A retry sends some of the same bytes again, and copies none.</summary>
internal sealed class BulkBatch(ObjectPool<BulkBatch> idle) : IDisposable
{
    // Keeps the list, and the reply, small however short the rows are.
    public const int MaxItems = 3000;

    private const int IdLength = 22;

    private readonly BulkItem[] _items = new BulkItem[MaxItems];
    private BlockChain _chain = null!;
    private Memory<byte> _free;

    public int Count { get; private set; }

    /// <summary>The rows. Whoever sends them may reorder and overwrite these.</summary>
    public Memory<BulkItem> Items => _items.AsMemory(0, Count);

    public BulkReply Reply { get; } = new();

    private static ReadOnlySpan<byte> ActionEnd => "\"}}\n"u8;

    public static int SizeOf(byte[] actionStart, int documentLength) =>
        actionStart.Length + IdLength + ActionEnd.Length + documentLength + 1;

    /// <summary>Waits for all its blocks at once, so that adding a row never has to.</summary>
    public ValueTask OpenAsync(BlockPool pool, long capacity, BufferOwner owner, CancellationToken cancellationToken)
    {
        _chain = pool.CreateChain(capacity, expectsToFill: true);
        _chain.Owner = owner;
        _free = default;
        Count = 0;
        return _chain.MakeRoomAsync(cancellationToken);
    }

    public bool TryAdd(byte[] actionStart, UInt128 id, ReadOnlySpan<byte> document, long line)
    {
        var size = SizeOf(actionStart, document.Length);
        if (Count == MaxItems || _chain.Length + size > _chain.Capacity)
        {
            return false;
        }

        Span<byte> idBytes = stackalloc byte[16];
        Span<byte> idText = stackalloc byte[IdLength];
        BinaryPrimitives.WriteUInt128BigEndian(idBytes, id);
        Base64Url.EncodeToUtf8(idBytes, idText);

        _items[Count] = new BulkItem((int)_chain.Length, size, line, Status: 0);
        Count++;
        Write(actionStart);
        Write(idText);
        Write(ActionEnd);
        Write(document);
        Write("\n"u8);
        return true;
    }

    /// <summary>The bytes of these items, as few slices as their order allows.</summary>
    public List<ReadOnlyMemory<byte>> Slice(ReadOnlySpan<BulkItem> items)
    {
        List<ReadOnlyMemory<byte>> slices = [];
        var next = 0;
        while (next < items.Length)
        {
            // Items that lie side by side go out as one run.
            var start = items[next].Start;
            var end = start;
            while (next < items.Length && items[next].Start == end)
            {
                end += items[next].Length;
                next++;
            }

            foreach (var slice in _chain.Content.Slice(start, end - start))
            {
                slices.Add(slice);
            }
        }

        return slices;
    }

    public string IdOf(BulkItem item)
    {
        var lines = _chain.Content.Slice(item.Start, item.Length);
        var lineFeed = lines.PositionOf((byte)'\n')!.Value;
        var actionLength = lines.Slice(0, lineFeed).Length + 1;
        var idEnd = actionLength - ActionEnd.Length;
        return Encoding.ASCII.GetString(lines.Slice(idEnd - IdLength, IdLength).ToArray());
    }

    public void Dispose()
    {
        _chain.Dispose();
        idle.Return(this);
    }

    private void Write(ReadOnlySpan<byte> bytes)
    {
        while (!bytes.IsEmpty)
        {
            if (_free.IsEmpty)
            {
                _free = _chain.GetMemory();
            }

            var count = Math.Min(bytes.Length, _free.Length);
            bytes[..count].CopyTo(_free.Span);
            _chain.Advance(count);
            _free = _free[count..];
            bytes = bytes[count..];
        }
    }
}

using TransferWorker.Model;

namespace TransferWorker.Pipeline.Batching;

/// <summary>Holds the messages of one route's batches. Writing the batches frees all of it, so a wait for it always ends.</summary>
/// <remarks>Thousands of partitions free it in no order. So it keeps a byte for each slot, and looks on from the last rental.</remarks>
internal sealed class RowMemory(int slots) : NativeBytes(slots * SlotSize)
{
    public const int SlotSize = 128;

    private const byte FreeSlot = 0;
    private const byte UsedSlot = 1;

    private readonly Lock _lock = new();
    private readonly byte[] _slots = new byte[slots];
    private int _next;
    private bool _isDisposed;

    /// <summary>Set whenever a rental comes back.</summary>
    public Signal Freed { get; } = new();

    public int Capacity => _slots.Length * SlotSize;

    public int BytesInUse { get; private set; }

    public static int RoundUp(int length) => CountSlots(length) * SlotSize;

    public bool TryRent(int length, out Memory<byte> bytes)
    {
        var count = CountSlots(length);
        lock (_lock)
        {
            // An empty memory starts over, so that a light load keeps to the same few pages.
            if ((FindRun(BytesInUse == 0 ? 0 : _next, count) ?? FindRun(0, count)) is not { } first)
            {
                bytes = default;
                return false;
            }

            _slots.AsSpan(first, count).Fill(UsedSlot);
            _next = first + count;
            BytesInUse += count * SlotSize;
            bytes = CreateMemory(first * SlotSize, length);
            return true;
        }
    }

    /// <summary>Gives back the end of a rental, and returns its start.</summary>
    public static Memory<byte> Shrink(Memory<byte> rental, int length)
    {
        Return(rental[Math.Min(RoundUp(length), rental.Length)..]);
        return rental[..length];
    }

    protected override void Release(int start, int length)
    {
        var count = CountSlots(length);
        lock (_lock)
        {
            var run = _slots.AsSpan(start / SlotSize, count);
            if (run.Contains(FreeSlot))
            {
                throw new InvalidOperationException("Memory was returned twice.");
            }

            run.Clear();
            BytesInUse -= count * SlotSize;
            FreeIfUnused();
        }

        Freed.Set();
    }

    protected override void Dispose(bool disposing)
    {
        lock (_lock)
        {
            _isDisposed = true;
            FreeIfUnused();
        }
    }

    private static int CountSlots(int length) => (length + SlotSize - 1) / SlotSize;

    private int? FindRun(int from, int count)
    {
        while (_slots.AsSpan(from).IndexOf(FreeSlot) is var skipped and >= 0 && from + skipped + count <= _slots.Length)
        {
            from += skipped;
            var lastUsed = _slots.AsSpan(from, count).LastIndexOf(UsedSlot);
            if (lastUsed < 0)
            {
                return from;
            }

            from += lastUsed + 1;
        }

        return null;
    }

    // A call to the queue that outlasted a shutdown may still read its receipts.
    private void FreeIfUnused()
    {
        if (_isDisposed && BytesInUse == 0)
        {
            Free();
        }
    }
}

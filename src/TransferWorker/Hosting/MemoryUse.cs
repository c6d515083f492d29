using Storage.Core.Buffers;
using TransferWorker.Model;

namespace TransferWorker.Hosting;

/// <summary>Both parts of <c>MemoryBudget</c> as one.</summary>
internal sealed class MemoryUse(BlockPool payloads, MessageMemory messages)
{
    public long Budget => payloads.Budget + messages.Capacity;

    public long BytesInUse => payloads.BytesInUse + messages.BytesInUse;

    public long WaitCount => payloads.WaitCount + messages.WaitCount;
}

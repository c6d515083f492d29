using TransferWorker.Model;

namespace TransferWorker.Tests.Support;

/// <summary>Overwrites what is returned, so that a late read gives a wrong result, and fails its disposal if anything leaked.</summary>
internal sealed class AuditedMessageMemory(int capacity = 3 << 20) : MessageMemory(capacity)
{
    /// <summary>Frees it with messages still held, as the end of a process does.</summary>
    public void Abandon() => Free();

    protected override void Release(int start, int length)
    {
        GetSpan().Slice(start, length).Fill(0xFF);
        base.Release(start, length);
    }

    protected override void Dispose(bool disposing)
    {
        base.Dispose(disposing);
        Assert.True(BytesInUse == 0, $"{BytesInUse} bytes of messages were never returned.");
    }
}

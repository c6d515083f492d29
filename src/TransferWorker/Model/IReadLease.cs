namespace TransferWorker.Model;

/// <summary>Lends the reads that a host allows at a time, and learns from them how the host is doing. Reads are numbered as they start.</summary>
internal interface IReadLease
{
    /// <summary>Returns the failure, marked if the host is to blame for it.</summary>
    Failure Judge(long read, SourceAddress address, Failure failure);

    void Release(long read, SourceAddress address, bool wasServed);
}

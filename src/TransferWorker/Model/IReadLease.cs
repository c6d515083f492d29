namespace TransferWorker.Model;

/// <summary>One of the reads that a host allows at a time.</summary>
internal interface IReadLease
{
    /// <summary>The failure, if the read had one, tells how the host is doing.</summary>
    void Release(Failure? failure);
}

namespace TransferWorker.Model;

/// <summary>How a stream from a source or a client is read, and how slow it may be.</summary>
internal record ReadLimits
{
    /// <summary>For each large file.</summary>
    public int ParallelRanges { get; init; } = 1;

    public required TimeSpan Timeout { get; init; }

    /// <summary>In bytes a second. 0 lets any trickle through.</summary>
    public required long MinSpeed { get; init; }
}

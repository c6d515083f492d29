namespace TransferWorker.Configuration;

/// <summary>Where a route's action writes, and how. Each action reads its own kind.</summary>
internal abstract record OutputSettings
{
    /// <summary>The destination, as <c>check</c> names it.</summary>
    public abstract string Description { get; }

    /// <summary>What is allowed, but may not be what was meant.</summary>
    public virtual string? Warning => null;
}

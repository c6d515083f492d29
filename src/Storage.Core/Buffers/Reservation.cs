namespace Storage.Core.Buffers;

/// <summary>What one holder has claimed from the <see cref="BlockBudget"/>, and been granted.</summary>
internal sealed class Reservation
{
    /// <summary>The most blocks the holder will ever ask for. Set before its first request.</summary>
    public int Claim { get; set; }

    /// <summary>The blocks granted so far.</summary>
    public int Held { get; set; }

    /// <summary>Whether the grant came from the express lane, which is kept for small objects.</summary>
    public bool IsExpress { get; set; }
}

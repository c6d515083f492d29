namespace Storage.Core.Buffers;

/// <summary>One holder's standing with the <see cref="BlockBudget"/>.</summary>
internal sealed class Reservation
{
    /// <summary>The most blocks the holder will ever ask for. Set before its first request.</summary>
    public int Claim { get; set; }

    /// <summary>The blocks granted so far.</summary>
    public int Held { get; set; }

    /// <summary>Whether the grant came from the share kept for small objects.</summary>
    public bool IsExpress { get; set; }
}

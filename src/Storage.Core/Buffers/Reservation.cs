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

    /// <summary>Whether the claim is only a limit, which most such holders stay far below.</summary>
    public bool StartsSmall { get; set; }

    /// <summary>Whom the blocks count against. Set before its first request.</summary>
    public BufferOwner Owner { get; set; }

    /// <summary>What its share holds. Set from its first request until its release.</summary>
    public Holding? OfShare { get; set; }

    /// <summary>What its party holds. Set from its first request until its release.</summary>
    public Holding? OfParty { get; set; }

    /// <summary>What it holds outside the express lane.</summary>
    public int MainHeld => IsExpress ? 0 : Held;

    /// <summary>What it may still need from outside the express lane.</summary>
    public int Need => Claim - MainHeld;
}

namespace Storage.Core.Buffers;

/// <summary>The blocks of one share, or of one party in it. Only the <see cref="BlockBudget"/> changes it, under its lock.</summary>
internal sealed class Holding
{
    /// <summary>The reservations that count here.</summary>
    public int Users { get; set; }

    public int Express { get; set; }

    /// <summary>The blocks outside the express lane.</summary>
    public int Main { get; set; }

    /// <summary>The part of <see cref="Main"/> whose holders wait for more.</summary>
    public int Stalled { get; set; }

    /// <summary>The whole claims of those that hold a part of <see cref="Main"/>.</summary>
    public int Claimed { get; set; }

    /// <summary>The requests that wait. While the waiters are being served, only those that were passed over so far.</summary>
    public int Waiting { get; set; }

    /// <summary>What a request must leave free for others: as much as the rest of this holding, up to a reserve.</summary>
    public int CountOwed(Reservation asking, int reserve)
    {
        // If all its holders wait for more, one must go on, or their blocks would never come back.
        var isStuck = asking.MainHeld > 0 && Stalled == Main;
        return isStuck ? 0 : Math.Min(Main - asking.MainHeld, reserve);
    }
}

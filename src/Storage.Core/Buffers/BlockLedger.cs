namespace Storage.Core.Buffers;

/// <summary>Counts who holds which blocks, and grants a request if that is safe and fair. The caller locks.</summary>
/// <remarks>
/// Safe: a request is granted only while the free blocks could complete its holder's whole claim. The holder served last
/// can therefore always finish, and what it returns restores the state in which the one before it could: no deadlock.
/// Fair: it must also leave what its share and its party owe to others. One whose holders all wait owes nothing, so
/// fairness never stops them all.
/// An eighth of the budget is an express lane for small claims, and for the start of bodies of unknown length. Its holders
/// count as newcomers outside it, where nobody needs the lane to finish.
/// </remarks>
internal sealed class BlockLedger
{
    private const int MaxExpressClaim = 16;

    private readonly Holding _unownedShare = new();
    private readonly Holding _unownedParty = new();
    private readonly int _expressSize;
    private int _free;
    private int _expressFree;

    public BlockLedger(int blocks)
    {
        _expressSize = blocks / 8;
        _expressFree = _expressSize;
        _free = blocks - _expressSize;
        MaxClaim = _free;
    }

    public int MaxClaim { get; }

    public int InUse => MaxClaim - _free + _expressSize - _expressFree;

    /// <summary>Must come before a reservation's first request.</summary>
    public void Open(Reservation reservation)
    {
        var share = reservation.Owner.Share;
        reservation.OfShare ??= share?.Total ?? _unownedShare;
        reservation.OfParty ??= share?.Join(reservation.Owner.Party!) ?? _unownedParty;
    }

    /// <param name="reservation">Who asks.</param>
    /// <param name="count">For how many more blocks.</param>
    /// <param name="hasTurn">Whether it may start to take blocks outside the express lane.</param>
    public bool TryGrant(Reservation reservation, int count, bool hasTurn)
    {
        if (reservation.StartsSmall)
        {
            return TryGrantExpress(reservation, count) || TryGrantMain(reservation, count, hasTurn);
        }

        return TryGrantMain(reservation, count, hasTurn) || TryGrantExpress(reservation, count);
    }

    public void Close(Reservation reservation)
    {
        if (reservation.OfParty is not { } party)
        {
            return;
        }

        Move(reservation, held: 0, isExpress: false);
        reservation.Owner.Share?.Leave(reservation.Owner.Party!, party);
        reservation.OfShare = null;
        reservation.OfParty = null;
    }

    private static int ToBlocks(long bytes) => (int)Math.Min(bytes / Block.Size, int.MaxValue);

    private static void Count(Holding holding, Reservation reservation, int sign)
    {
        holding.Express += sign * (reservation.Held - reservation.MainHeld);
        holding.Main += sign * reservation.MainHeld;
        holding.Claimed += reservation.MainHeld > 0 ? sign * reservation.Claim : 0;
    }

    private bool TryGrantMain(Reservation reservation, int count, bool hasTurn)
    {
        var share = reservation.Owner.Share;
        var owedByShare = reservation.OfShare!.CountOwed(reservation, ToBlocks(share?.Reserve ?? 0));
        var owedByParty = reservation.OfParty!.CountOwed(reservation, ToBlocks(share?.PartyReserve ?? 0));
        if (_free - reservation.Need < owedByShare + owedByParty)
        {
            return false;
        }

        // A holder needs no turn: those ahead could be waiting for the very blocks it holds.
        if (reservation.MainHeld == 0 && !(hasTurn && IsWithinLimit(reservation, owedByParty)))
        {
            return false;
        }

        Move(reservation, reservation.Held + count, isExpress: false);
        return true;
    }

    private static bool IsWithinLimit(Reservation reservation, int owed)
    {
        var claimed = reservation.OfShare!.Claimed;
        return reservation.Owner.Share?.Limit is not { } limit || claimed == 0 || claimed + reservation.Claim + owed <= ToBlocks(limit);
    }

    private bool TryGrantExpress(Reservation reservation, int count)
    {
        var held = reservation.Held + count;
        var isSmall = held <= MaxExpressClaim && (reservation.StartsSmall || held == reservation.Claim);
        if (!isSmall || reservation.MainHeld > 0 || _expressFree - count < CountExpressOwed(reservation))
        {
            return false;
        }

        Move(reservation, held, isExpress: true);
        return true;
    }

    private int CountExpressOwed(Reservation reservation)
    {
        // It may turn out large, and then wait here. Half of the lane stays for first blocks and for known sizes.
        if (reservation.Held > 0)
        {
            return _expressSize / 2;
        }

        var share = reservation.Owner.Share;
        var owedByShare = share?.Reserve > 0 ? Math.Min(reservation.OfShare!.Express, _expressSize / 4) : 0;
        var owedByParty = share?.PartyReserve > 0 ? Math.Min(reservation.OfParty!.Express, _expressSize / 4) : 0;
        return owedByShare + owedByParty;
    }

    private void Move(Reservation reservation, int held, bool isExpress)
    {
        Count(reservation, sign: -1);
        reservation.Held = held;
        reservation.IsExpress = isExpress;
        Count(reservation, sign: 1);
    }

    private void Count(Reservation reservation, int sign)
    {
        _free -= sign * reservation.MainHeld;
        _expressFree -= sign * (reservation.Held - reservation.MainHeld);
        Count(reservation.OfShare!, reservation, sign);
        Count(reservation.OfParty!, reservation, sign);
    }
}

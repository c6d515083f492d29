using System.Diagnostics.CodeAnalysis;
using Storage.Common;

namespace Storage.Core.Buffers;

/// <summary>One user's part of a pool. It may grow as far as it leaves room for the others to move.</summary>
/// <remarks>It must leave as much free as it already holds, up to its reserve. So must each party within it.</remarks>
/// <param name="pool">The pool.</param>
/// <param name="clock">Times its waits.</param>
[Experimental(Experiments.DiagnosticId)]
public sealed class BufferShare(BlockPool pool, TimeProvider clock)
{
    private readonly Dictionary<object, Holding> _parties = new(ReferenceEqualityComparer.Instance);
    private readonly ObjectPool<Holding> _idleHoldings = new();

    /// <summary>The most bytes that it leaves free for other shares.</summary>
    public long Reserve { get; init; }

    /// <summary>The most bytes that one of its parties leaves free for the others.</summary>
    public long PartyReserve { get; init; }

    /// <summary>The most bytes that its chains may claim together, small ones aside. Null for the whole pool.</summary>
    public long? Limit { get; init; }

    /// <summary>How long a chain waits for blocks before it throws <see cref="TimeoutException"/>. Null for no limit.</summary>
    public TimeSpan? MaxWait { get; init; }

    /// <summary>How long its oldest request has been waiting. Zero if none waits.</summary>
    public TimeSpan LongestWait => pool.BlockBudget.FindOldestWait(this) is { } start ? clock.GetElapsedTime(start) : TimeSpan.Zero;

    internal Holding Total { get; } = new();

    internal Func<Exception>? Refusal { get; set; }

    internal long Timestamp => clock.GetTimestamp();

    /// <summary>Fails the requests that wait, and all that would have to, until <see cref="AllowWaits"/>.</summary>
    /// <param name="createFailure">Gives what each of them throws.</param>
    public void RefuseWaits(Func<Exception> createFailure) => pool.BlockBudget.SetRefusal(this, createFailure);

    /// <summary>Lets requests wait again.</summary>
    public void AllowWaits() => pool.BlockBudget.SetRefusal(this, createFailure: null);

    internal Holding Join(object party)
    {
        if (!_parties.TryGetValue(party, out var holding))
        {
            holding = _idleHoldings.Take() ?? new Holding();
            _parties.Add(party, holding);
        }

        holding.Users++;
        return holding;
    }

    internal void Leave(object party, Holding holding)
    {
        holding.Users--;
        if (holding.Users == 0)
        {
            _parties.Remove(party);
            _idleHoldings.Return(holding);
        }
    }

    /// <exception cref="TimeoutException">The budget stayed spent.</exception>
    internal async ValueTask GrowWithinAsync(TimeSpan maxWait, Reservation reservation, int count, CancellationToken cancellationToken)
    {
        if (pool.BlockBudget.TryGrow(reservation, count))
        {
            return;
        }

        using var deadline = new CancellationTokenSource(maxWait, clock);
        using var linked = CancellationTokenSource.CreateLinkedTokenSource(deadline.Token, cancellationToken);
        try
        {
            await pool.BlockBudget.GrowAsync(reservation, count, linked.Token).ConfigureAwait(false);
        }
        catch (OperationCanceledException) when (!cancellationToken.IsCancellationRequested)
        {
            throw new TimeoutException($"No buffer came free in {maxWait.TotalSeconds} s.");
        }
    }
}

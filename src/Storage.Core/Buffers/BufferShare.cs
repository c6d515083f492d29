using System.Diagnostics.CodeAnalysis;

namespace Storage.Core.Buffers;

/// <summary>Caps how much of a pool one kind of stream may hold, and how long it waits for blocks.</summary>
/// <remarks>A chain takes its whole claim from the share before any block from the pool, so the two cannot deadlock.</remarks>
/// <param name="bytes">The most bytes that the streams may hold together.</param>
/// <param name="maxWait">How long a chain waits for blocks before it throws <see cref="TimeoutException"/>.</param>
/// <param name="clock">The clock for that wait.</param>
[Experimental(Experiments.DiagnosticId)]
public sealed class BufferShare(long bytes, TimeSpan maxWait, TimeProvider clock)
{
    private readonly BlockBudget _budget = new((int)(bytes / Block.Size));

    /// <summary>The most bytes that one chain can take from the share.</summary>
    public long MaxChainLength => (long)_budget.MaxClaim * Block.Size;

    /// <exception cref="TimeoutException">The share stayed spent.</exception>
    internal ValueTask EnterAsync(Reservation reservation, int claim, CancellationToken cancellationToken)
    {
        reservation.Claim = Math.Min(claim, _budget.MaxClaim);
        return GrowAsync(_budget, reservation, reservation.Claim, cancellationToken);
    }

    internal void Leave(Reservation reservation) => _budget.Release(reservation);

    /// <exception cref="TimeoutException">The budget stayed spent.</exception>
    internal async ValueTask GrowAsync(BlockBudget budget, Reservation reservation, int count, CancellationToken cancellationToken)
    {
        if (budget.TryGrow(reservation, count))
        {
            return;
        }

        using var deadline = new CancellationTokenSource(maxWait, clock);
        using var linked = CancellationTokenSource.CreateLinkedTokenSource(deadline.Token, cancellationToken);
        try
        {
            await budget.GrowAsync(reservation, count, linked.Token).ConfigureAwait(false);
        }
        catch (OperationCanceledException) when (!cancellationToken.IsCancellationRequested)
        {
            throw new TimeoutException($"No buffer came free in {maxWait.TotalSeconds} s.");
        }
    }
}

namespace Storage.Core.Buffers;

/// <summary>Caps how much of a pool one kind of stream may hold, and how long it waits for blocks.</summary>
/// <remarks>A chain takes its whole claim from the share before any block from the pool, so the two cannot deadlock.</remarks>
internal sealed class BufferShare(long bytes, TimeSpan longestWait, TimeProvider clock)
{
    private readonly BlockBudget _budget = new((int)(bytes / Block.Size));

    public long MaxChainLength => (long)_budget.LargestClaim * Block.Size;

    /// <exception cref="TimeoutException">The share stayed spent.</exception>
    public ValueTask EnterAsync(Reservation reservation, int claim, CancellationToken cancellationToken) =>
        GrowAsync(_budget, reservation, reservation.Claim = Math.Min(claim, _budget.LargestClaim), cancellationToken);

    public void Leave(Reservation reservation) => _budget.Release(reservation);

    /// <exception cref="TimeoutException">The budget stayed spent.</exception>
    public async ValueTask GrowAsync(BlockBudget budget, Reservation reservation, int count, CancellationToken cancellationToken)
    {
        if (budget.TryGrow(reservation, count))
        {
            return;
        }

        using var deadline = new CancellationTokenSource(longestWait, clock);
        using var either = CancellationTokenSource.CreateLinkedTokenSource(deadline.Token, cancellationToken);
        try
        {
            await budget.GrowAsync(reservation, count, either.Token).ConfigureAwait(false);
        }
        catch (OperationCanceledException) when (!cancellationToken.IsCancellationRequested)
        {
            throw new TimeoutException($"No buffer came free in {longestWait.TotalSeconds} s.");
        }
    }
}

using Storage.Core.Buffers;

namespace TransferWorker.Model;

/// <summary>Who may compete for workers and buffers. Nothing is kept free for a neighbour that the config rules out.</summary>
internal sealed record Neighbours(int Workers, int QueuedRoutes, bool HasGateway, bool HasSeveralHosts)
{
    /// <summary>The most workers that one route can have.</summary>
    public int MaxWorkersOfRoute => Workers - (CountReservedWorkers(Workers, QueuedRoutes) * Math.Max(QueuedRoutes - 1, 0));

    private bool HasSeveralShares => QueuedRoutes + (HasGateway ? 1 : 0) > 1;

    /// <summary>A quarter of the workers is reserved, in equal parts, for the routes.</summary>
    public static int CountReservedWorkers(int workers, int routes) => Math.Max(1, workers / (4 * Math.Max(routes, 1)));

    /// <summary>Room for a part, as far as the pool can spare it.</summary>
    public static long GetBufferReserve(BlockPool pool, long partSize) => Math.Min(partSize, pool.MaxChainLength / 4);

    public BufferShare CreateRouteShare(BlockPool pool, long partSize, TimeProvider clock) => new(pool, clock)
    {
        Reserve = HasSeveralShares ? GetBufferReserve(pool, partSize) : 0,
        PartyReserve = HasSeveralHosts ? GetBufferReserve(pool, partSize) : 0,
    };
}

using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Pipeline;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>Takes a job's time and its share of the real buffer pool, and then stores it or fails as the job says.</summary>
internal sealed class SimulatedAction(World world, Replica replica, SimulatedRoute route) : IRouteAction
{
    private const long PartSize = 512 * 1024;

    public async ValueTask<Completion> RunAsync(QueueMessage message, IWorkContext work, CancellationToken cancellationToken)
    {
        var job = route[message.Id];
        job.Runs++;
        world.Require(++replica.Running <= replica.Workers, "More messages ran than there are workers.");
        try
        {
            for (var left = job.Size; left > 0; left -= PartSize)
            {
                using var part = replica.Pool.CreateChain(job.HasKnownLength ? Math.Min(left, PartSize) : PartSize, job.HasKnownLength);
                await FillAsync(part, Math.Min(left, PartSize), cancellationToken);
            }

            await world.Time.Sleep(job.Seconds, cancellationToken);
        }
        finally
        {
            replica.Running--;
        }

        if (route.IsDestinationDown || replica.IsDead)
        {
            throw TransferException.Outage(Reason.Unavailable, "The destination is down.");
        }

        if (job.Fails is { } kind && job.Runs <= job.FailingRuns)
        {
            throw new TransferException(new Failure(kind, Stage.Source, Reason.Rejected, "The job fails."));
        }

        job.StoredAt ??= world.Time.Now;
        route.Writes.Add(job);
        return Completion.Stored(job.Size);
    }

    public Task ProbeAsync(CancellationToken cancellationToken) =>
        route.ProbeSucceeds ?? !route.IsDestinationDown ? Task.CompletedTask : throw TransferException.Outage(Reason.Unavailable, "The probe failed.");

    public Task<IReadOnlyList<string>> PreviewAsync(QueueMessage message, CancellationToken cancellationToken) => throw new NotSupportedException();

    private async Task FillAsync(BlockChain part, long length, CancellationToken cancellationToken)
    {
        while (part.Length < length)
        {
            await part.MakeRoomAsync(cancellationToken);
            part.Advance(part.GetMemory().Length);
            world.Require(replica.Pool.BytesInUse <= replica.Pool.Budget, "The memory budget was exceeded.");
            await world.Time.Sleep(0.05 * world.Random.NextDouble(), cancellationToken);
        }
    }
}

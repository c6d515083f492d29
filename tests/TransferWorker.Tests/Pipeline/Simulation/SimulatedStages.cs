using System.Runtime.CompilerServices;
using Storage.Core.Buffers;
using TransferWorker.Model;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>
/// A route's stages. The sink takes a job's time and its share of the real buffer pool, and then stores it or fails as the
/// job says, at once or after a hold.
/// </summary>
internal sealed class SimulatedStages(World world, Replica replica, SimulatedRoute route) : IUnwrapper, IExpander, ISink, IAfterStep
{
    private const long PartSize = 512 * 1024;

    private readonly Dictionary<Receipt, int> _openHolds = [];

    public Route Route => new(route.Name, this, [this], this, [this]);

    public ValueTask<Item?> UnwrapAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken)
    {
        route[message.Id].Runs++;
        world.Require(message.Body.Span is [(byte)'x', ..] and [.., (byte)'x'], $"The body of {message.Id} was released before its work.");
        content.Load(message);
        return new(new Item(content, Opener: null!));
    }

    public bool CanExpand(in Item item) => item.Kind == ItemKind.Message && JobOf(item.Message).Items > 1;

    public Expansion Expand(in Item item) => Expansion.Of(new JobItems(world, JobOf(item.Message), item));

    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        var job = JobOf(item.Message);
        var index = item.Address?.Port ?? 0;
        await WorkAsync(job, cancellationToken);
        if (job.HoldSeconds is { } seconds)
        {
            world.Watch(StoreLaterAsync(job, index, seconds, receipt));
            return;
        }

        receipt.Add(Store(job, index));
    }

    public ValueTask RunAsync(Receipt receipt, CancellationToken cancellationToken)
    {
        var job = JobOf(receipt.Message);
        world.Require(_openHolds.GetValueOrDefault(receipt) == 0, $"The after-step of message {job.Id} ran while it had a hold.");
        world.Require(receipt.Total.Objects == job.Items, $"The after-step of message {job.Id} got a receipt that is not whole.");
        if (++job.AfterStepRuns <= job.FailingAfterSteps || replica.IsDead)
        {
            throw TransferException.Deferred(Reason.Unavailable, "The after-step fails.");
        }

        job.FinishedAt ??= world.Time.Now;
        return ValueTask.CompletedTask;
    }

    public Task ProbeAsync(CancellationToken cancellationToken) =>
        route.ProbeSucceeds ?? !route.IsDestinationDown ? Task.CompletedTask : throw TransferException.Outage(Reason.Unavailable, "The probe failed.");

    public string Describe(in Item item) => throw new NotSupportedException();

    private Job JobOf(MessageContent message) => route[message.Received.Id];

    private async Task WorkAsync(Job job, CancellationToken cancellationToken)
    {
        world.Require(++replica.Running <= replica.Workers, "More items ran than there are workers.");
        job.MaxRunning = Math.Max(job.MaxRunning, ++job.Running);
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
            job.Running--;
        }
    }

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

    private async Task StoreLaterAsync(Job job, int index, double seconds, Receipt receipt)
    {
        var hold = receipt.AddHold();
        _openHolds[receipt] = _openHolds.GetValueOrDefault(receipt) + 1;
        try
        {
            await world.Time.Sleep(seconds, hold.CancellationToken);
            world.Require(receipt.Message.Received?.Id == job.Id, $"The receipt of message {job.Id} was reused while it had a hold.");
            var completion = Store(job, index);
            _openHolds[receipt]--;
            hold.Complete(completion);
        }
        catch (Exception exception) when (exception is TransferException or OperationCanceledException)
        {
            _openHolds[receipt]--;
            hold.Fail(Failure.From(exception, Stage.Store));
        }
    }

    private Completion Store(Job job, int index)
    {
        if (route.IsDestinationDown || replica.IsDead)
        {
            throw TransferException.Outage(Reason.Unavailable, "The destination is down.");
        }

        if (job.Fails is { } kind && job.Runs <= job.FailingRuns && index == job.Items / 2)
        {
            throw new TransferException(new Failure(kind, Stage.Source, Reason.Rejected, "The job fails."));
        }

        job.StoredItems.Add(index);
        if (job.StoredItems.Count == job.Items)
        {
            job.StoredAt ??= world.Time.Now;
        }

        route.Writes.Add(job);
        return Completion.Stored(job.Size);
    }

    /// <summary>An item's index travels as its port.</summary>
    private sealed class JobItems(World world, Job job, Item message) : IItemList
    {
        public int MaxConcurrency => job.MaxConcurrency;

        public async IAsyncEnumerable<Item> ListAsync([EnumeratorCancellation] CancellationToken cancellationToken)
        {
            for (var index = 0; index < job.Items; index++)
            {
                await world.Time.Sleep(0.001, cancellationToken);
                yield return message with { Kind = ItemKind.File, Address = new SourceAddress("job", job.Id, index, $"{index}") };
            }
        }

        public string Describe(ListFailure failure) => $"{failure.FailedCount} of {failure.TotalCount} failed.";
    }
}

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
    private readonly BufferShare _buffers = replica.Neighbours.CreateRouteShare(replica.Pool, PartSize, replica.Clock);
    private readonly SimulatedAnnouncer? _announcer = route.Announces ? new(world, replica, route) : null;

    public Route Route => new(route.Name, this, [this], this, _announcer is null ? [this] : [this, _announcer]) { Buffers = _buffers, Announcer = _announcer };

    public ValueTask<Item?> UnwrapAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken)
    {
        route[message.Id].StartedAt.Add(world.Time.Now);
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
        await WorkAsync(job, index, item.Turn, cancellationToken);
        if (job.HoldSeconds is { } seconds)
        {
            world.Watch(StoreLaterAsync(job, index, seconds, receipt));
            return;
        }

        receipt.Add(Store(job, index, item.Message));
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

    private async Task WorkAsync(Job job, int index, ITurn? turn, CancellationToken cancellationToken)
    {
        world.Require(++replica.Running <= replica.Workers, "More items ran than there are workers.");
        job.MaxRunning = Math.Max(job.MaxRunning, ++job.Running);
        try
        {
            if (job.ReadsTwice)
            {
                using var payload = await replica.Sources[job.Host!].OpenAsync(job.Host!.Publish(route, job, index: -1), turn, _buffers, cancellationToken);
                await replica.Clock.Sleep(job.Seconds, cancellationToken);
            }

            using var file = job.Host is null ? null : await replica.Sources[job.Host].OpenAsync(job.Host.Publish(route, job, index), turn, _buffers, cancellationToken);
            var left = job.Size;
            do
            {
                using var part = replica.Pool.CreateChain(job.HasKnownLength ? Math.Clamp(left, 1, PartSize) : PartSize, job.HasKnownLength);
                part.Owner = file?.Owner ?? new BufferOwner(_buffers, party: _buffers);
                await FillAsync(part, Math.Min(left, PartSize), cancellationToken);
                left -= PartSize;

                // The last part is held for as long as the job takes.
                await replica.Clock.Sleep(left > 0 ? 0 : job.Seconds, cancellationToken);
                await (route.IsDestinationSilent ? Task.Delay(Timeout.Infinite, cancellationToken) : Task.CompletedTask);
            }
            while (left > 0);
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
            await replica.Clock.Sleep(0.05 * world.Random.NextDouble(), cancellationToken);
        }
    }

    private async Task StoreLaterAsync(Job job, int index, double seconds, Receipt receipt)
    {
        var hold = receipt.AddHold();
        _openHolds[receipt] = _openHolds.GetValueOrDefault(receipt) + 1;
        try
        {
            await replica.Clock.Sleep(seconds, hold.CancellationToken);
            world.Require(receipt.Message.Received?.Id == job.Id, $"The receipt of message {job.Id} was reused while it had a hold.");
            var completion = Store(job, index, receipt.Message);
            _openHolds[receipt]--;
            hold.Complete(completion);
        }
        catch (Exception exception) when (exception is TransferException or OperationCanceledException)
        {
            _openHolds[receipt]--;
            hold.Fail(Failure.From(exception, Stage.Store));
        }
    }

    private Failure? FindFailure(Job job, int index)
    {
        var refusal = new Failure(FailureKind.Outage, Stage.Store, Reason.Forbidden, "Access denied.") { MayBeAboutKey = true };
        if (route.IsDestinationDown || replica.IsDead)
        {
            return route.RefusesWhenDown ? refusal : new Failure(FailureKind.Outage, Stage.Store, Reason.Unavailable, "The destination is down.");
        }

        if (route.SlowDownRate > 0 && world.Chance(route.SlowDownRate))
        {
            return new Failure(FailureKind.Outage, Stage.Store, Reason.Throttled, "Slow down.");
        }

        if (index != job.Items / 2)
        {
            return null;
        }

        if (job.Fails is { } kind && job.Runs <= job.FailingRuns)
        {
            return new Failure(kind, Stage.Source, Reason.Rejected, "The job fails.");
        }

        return job.IsRefused ? refusal : null;
    }

    private Completion Store(Job job, int index, MessageContent message)
    {
        message.BeforePublish!();
        if (FindFailure(job, index) is { } failure)
        {
            job.Failures++;
            throw new TransferException(failure);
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

using TransferWorker.Model;
using TransferWorker.Queues;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>One replica's connection to a queue that is as strict as SQS, or to that queue's dead-letter queue.</summary>
internal sealed class SimulatedQueue(World world, Replica replica, SimulatedRoute route, bool isForDeadLetters = false) : IMessageQueue
{
    public string Address => route.Name;

    public bool IsForEvents { get; init; }

    public bool IsFifo => route.IsFifo;

    private TimeSpan Now => world.Time.Now;

    public async Task ReceiveAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken)
    {
        await TravelAsync(cancellationToken);
        List<Job> jobs;
        for (var end = Now + request.Wait; (jobs = FindVisible(request.MaxMessages)).Count == 0 && Now < end;)
        {
            await world.Time.Sleep(route.PollInterval, cancellationToken);
        }

        var deliveries = jobs.ConvertAll(job =>
        {
            job.ReceivedAt.Add(Now);
            job.HiddenUntil = Now + request.InvisibleFor;
            return (Job: job, job.Receipt, job.ReceivedAt.Count);
        });
        await TravelAsync(cancellationToken);
        foreach (var (job, receipt, count) in deliveries)
        {
            var size = MessageFields.HeadLength + job.BodyLength + MessageFields.SizeOf(receipt);
            if (!inbox.Draft.TryReserve(size))
            {
                await inbox.MakeRoomAsync(size, cancellationToken);
            }

            inbox.Draft.StartField(MessageField.Body);
            inbox.Draft.Free[..job.BodyLength].Fill((byte)'x');
            inbox.Draft.Advance(job.BodyLength);
            inbox.Draft.Add(MessageField.Receipt, receipt);
            inbox.Add(inbox.Draft.Finish(job.Id, DateTimeOffset.UnixEpoch, count, job.Group));
        }
    }

    public Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken) => ApplyAsync(batch, (job, entry) =>
    {
        foreach (var (owner, part) in route.PartsOf(job))
        {
            world.Require(part.StoredAt is not null || part.DeadLetterReason is not null, $"Message {job.Id} was deleted before it was stored.");
            world.Require(part.FinishedAt is not null || part.DeadLetterReason is not null, $"Message {job.Id} was deleted before its after-step.");
            world.Require(!owner.Announces || part.Events.Contains(part.DeadLetterReason is null ? "stored" : "failed"), $"Message {job.Id} was deleted before its event.");
        }

        if (!IsCurrent(job, entry))
        {
            // A standard queue reports success for a stale receipt, and deletes nothing.
            return IsFifo ? EntryStatus.Refused : EntryStatus.Done;
        }

        job.IsDeleted = route.InQueue.Remove(job);
        return EntryStatus.Done;
    }, cancellationToken);

    public Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken) => ApplyAsync(batch, (job, entry) =>
    {
        route.VisibilityChanges++;
        if (!IsCurrent(job, entry))
        {
            return EntryStatus.Refused;
        }

        world.Require(Now + entry.InvisibleFor <= job.ReceivedAt[^1] + TimeSpan.FromHours(12), "A visibility was asked for beyond the 12-hour cap.");
        job.HiddenUntil = Now + entry.InvisibleFor;
        return EntryStatus.Done;
    }, cancellationToken);

    public async Task SendAsync(IReadOnlyList<OutgoingMessage> batch, CancellationToken cancellationToken)
    {
        await TravelAsync(cancellationToken);
        foreach (var message in batch)
        {
            var job = route[message.DeduplicationId];
            if (IsForEvents)
            {
                world.Require(message.Body == "failed" || job.StoredAt is not null, $"Message {job.Id} was announced before it was stored.");
                job.Events.Add(message.Body);
                continue;
            }

            job.DeadLetterReason = message.Attributes.Single(attribute => attribute.Name == DeadLetter.ErrorAttribute).Value;
        }

        await TravelAsync(cancellationToken);
    }

    public Task<QueueDepth> CountAsync(CancellationToken cancellationToken) => Task.FromResult(new QueueDepth(route.InQueue.Count, 0));

    public Task<long> CountInFlightAsync(CancellationToken cancellationToken) => Task.FromResult(route.InFlightElsewhere + route.InQueue.Count(job => job.HiddenUntil > Now));

    public Task<RedrivePolicy> ReadRedrivePolicyAsync(CancellationToken cancellationToken) =>
        route.IsQueueDown || route.HidesRedrivePolicy ? throw new QueueException("The queue failed.") : Task.FromResult(new RedrivePolicy(route.MaxReceives));

    public Task<Proof> CheckAsync(QueueUse use, CancellationToken cancellationToken) => throw new NotSupportedException();

    public void Dispose()
    {
    }

    private bool IsCurrent(Job job, BatchEntry entry) => !job.IsDeleted && job.Receipt == entry.Message.ReadReceipt() && job.HiddenUntil > Now;

    private List<Job> FindVisible(int most)
    {
        var blocked = IsFifo ? route.InQueue.Where(job => job.HiddenUntil > Now).Select(job => job.Group).ToHashSet() : [];
        List<Job> visible = [.. route.InQueue.Where(job => job.HiddenUntil <= Now && !blocked.Contains(job.Group)).Take(most)];
        var spent = visible.FindAll(job => job.ReceivedAt.Count >= route.MaxReceives);
        spent.ForEach(job => job.WasRedriven = job.IsDeleted = route.InQueue.Remove(job));
        return spent.Count == 0 ? visible : FindVisible(most);
    }

    private async Task ApplyAsync(IReadOnlyList<BatchEntry> batch, Func<Job, BatchEntry, EntryStatus> apply, CancellationToken cancellationToken)
    {
        world.Require(batch.Count is > 0 and <= IMessageQueue.MaxBatchSize, $"A batch had {batch.Count} entries.");
        route.MaxOpenCalls = Math.Max(route.MaxOpenCalls, ++route.OpenCalls);
        try
        {
            await TravelAsync(cancellationToken);
        }
        finally
        {
            route.OpenCalls--;
        }

        var statuses = batch.Select(entry => world.Chance(route.QueueFaultRate) ? EntryStatus.Unconfirmed : apply(route[entry.Message.Id], entry)).ToList();
        await TravelAsync(cancellationToken);
        foreach (var (entry, status) in batch.Zip(statuses))
        {
            entry.Status = status;
        }
    }

    /// <summary>Half a round trip. On the way back, a fault loses the reply to a call that took effect.</summary>
    private async Task TravelAsync(CancellationToken cancellationToken)
    {
        route.Calls++;
        await (route.IgnoresDeadlines ? new TaskCompletionSource().Task : Task.CompletedTask);
        await replica.Clock.Sleep(route.Latency / 2 * (route.QueueFaultRate > 0 ? 2 * world.Random.NextDouble() : 1), cancellationToken);
        if (replica.IsDead || (IsForEvents ? route.IsEventQueueDown : isForDeadLetters ? route.IsDeadLetterQueueDown : route.IsQueueDown) || world.Chance(route.QueueFaultRate / 2))
        {
            await (world.Chance(0.3) ? Task.Delay(Timeout.Infinite, cancellationToken) : Task.CompletedTask);
            throw new QueueException("The queue failed.");
        }
    }
}

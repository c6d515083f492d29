using System.Text;
using Storage.Core.Buffers;
using TransferWorker.Model;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>The stages of a route with batches. A job's line is its id and its body, and a large job's is padded to its size.</summary>
internal sealed class SimulatedBatchStages(World world, Replica replica, SimulatedRoute route) : IUnwrapper, IBatchSink
{
    public Route Route => new(route.Name, this, [], this, []);

    public BatchLimits Limits => route.Batch!;

    public long MemoryBudget => route.BatchBudget;

    public ValueTask<Item?> UnwrapAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken)
    {
        route[message.Id].StartedAt.Add(world.Time.Now);
        content.Load(message);
        return new(new Item(content, Opener: null!));
    }

    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        var job = route[item.Message.Received.Id];
        var id = Encoding.UTF8.GetBytes(job.Id);
        var line = await receipt.Row!.ReserveAsync(id.Length + job.Size + 200, cancellationToken);
        await replica.Clock.Sleep(job.Size > 0 ? job.Seconds : 0, cancellationToken);
        if (job.Fails is { } kind && job.Runs <= job.FailingRuns)
        {
            job.Failures++;
            throw new TransferException(new Failure(kind, Stage.Message, Reason.Rejected, "The job fails."));
        }

        id.CopyTo(line);
        receipt.Row.Commit(job.Group, id.Length + (int)job.Size, bodyAt: id.Length);
    }

    public async Task<WrittenObject> WriteBatchAsync(string partition, IEnumerable<Row> rows, long size, BufferOwner owner, CancellationToken cancellationToken)
    {
        await replica.Clock.Sleep(0.03 + (size / 50e6), cancellationToken);
        await (route.IsDestinationSilent ? Task.Delay(Timeout.Infinite, cancellationToken) : Task.CompletedTask);
        var jobs = rows.Select(Read).ToList();
        world.Require(jobs.TrueForAll(job => job.Group == partition), "A batch has a row of another partition.");
        world.Require(size == rows.Sum(row => row.Size) && (size <= Limits.MaxSize || jobs.Count == 1), "A batch has the wrong size.");
        world.Require(jobs.Count <= Limits.MaxMessages, "A batch has too many rows.");

        var isDown = route.IsDestinationDown || replica.IsDead;
        var isRefused = !isDown && jobs[0].IsRefused;
        route.BatchWrites.Add((jobs, !isDown && !isRefused, world.Time.Now));
        if (isDown || isRefused)
        {
            jobs.ForEach(job => job.Failures++);
            throw new TransferException(new Failure(FailureKind.Outage, Stage.Store, Reason.Forbidden, "Refused.") { MayBeAboutKey = isRefused });
        }

        jobs.ForEach(job => job.FinishedAt = job.StoredAt ??= world.Time.Now);
        return new WrittenObject($"{partition}/{route.BatchWrites.Count}", Completion.Stored(size));
    }

    public Task ProbeAsync(CancellationToken cancellationToken) =>
        route.IsDestinationDown ? throw TransferException.Outage(Reason.Unavailable, "The probe failed.") : Task.CompletedTask;

    public string Describe(in Item item) => throw new NotSupportedException();

    private Job Read(Row row)
    {
        var job = route[Encoding.UTF8.GetString(row.Head.Span)];
        world.Require(row.Body.Length == job.BodyLength && !row.Body.Span.ContainsAnyExcept((byte)'x') && row.Tail.Length == job.Size, $"Row {job.Id} is damaged.");
        return job;
    }
}

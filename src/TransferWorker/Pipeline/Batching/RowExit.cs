using System.Diagnostics.CodeAnalysis;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Routing;
using TransferWorker.Pipeline.Waiting;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Batching;

/// <summary>Lets a batch's messages go, a few hundred at a time. All at once they would open thousands of connections.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The semaphore has no handle, and a late acknowledgement still releases it.")]
internal sealed class RowExit(QueueConsumer consumer, Backlog backlog, DeadEnd deadEnd, RouteMetrics metrics, PipelineContext context)
{
    private readonly SemaphoreSlim _room = new(Demand.MaxHeld(context.Options.Workers));

    public Task CompleteAsync(Batch batch, Outcome outcome) => LetGoAsync(batch, new Fate(FateKind.Stored, outcome));

    public bool CanSpareReceives(Batch batch) => batch.ListMessages().All(backlog.Returns.CanSpareReceive);

    public Task HandBackAsync(Batch batch, TimeSpan delay = default) => LetGoAsync(batch, new Fate(FateKind.HandedBack, Delay: delay));

    public Task GiveUpAsync(Batch batch, Failure failure) => LetGoAsync(batch, new Fate(FateKind.GivenUp, Failure: failure));

    public void OnSettled() => _room.Release();

    private async Task LetGoAsync(Batch batch, Fate ofBatch)
    {
        while (batch.TakeFirst() is { } entry)
        {
            var list = (entry as BatchedRun)?.List;
            if ((list is null ? ofBatch : list.EndRun(ofBatch)) is { } fate)
            {
                await _room.WaitAsync();
                LetGo(list?.Delivery ?? entry, fate, batch);
            }
        }
    }

    private void LetGo(Delivery delivery, Fate fate, Batch batch)
    {
        if (fate.Kind == FateKind.HandedBack)
        {
            backlog.Returns.HandBack(delivery, fate.Delay);
            return;
        }

        backlog.RecordEnded(delivery);
        if (fate.Failure is { } failure)
        {
            deadEnd.GiveUp(delivery, failure);
            return;
        }

        // The time in an open batch was asked for, and is no sign of a backlog.
        var age = context.Clock.GetUtcNow() - delivery.Message.Sent - (batch.ClosedAt - delivery.ReceivedAt);
        metrics.CountCompletion(fate.Outcome, age);
        consumer.Delete(delivery);
    }
}

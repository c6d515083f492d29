using System.Runtime.CompilerServices;
using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>Stands before the sink of a route with <c>Notify</c>, and notes what became of each item.</summary>
internal sealed class ReportingSink(ISink sink, IAnnouncer announcer) : ISink
{
    private readonly ObjectPool<Receipt> _receipts = new();

    /// <summary>Renders the fields first, so that a message which cannot be announced stores nothing.</summary>
    public void Begin(in Item message, Receipt receipt)
    {
        var fields = announcer.RenderFields(message, out var problem);
        receipt.Report ??= new Report(fields);
        if (problem is not null && !announcer.IsPerFile)
        {
            throw new TransferException(problem);
        }
    }

    public void ReportFailure(in Item item, Failure failure, Receipt receipt)
    {
        if (!failure.IsOfList)
        {
            var fields = announcer.IsPerFile ? announcer.RenderFields(item with { Address = item.Address ?? failure.Source }, out _) : null;
            receipt.Report!.Add(new ReportedFailure(Origin.Of(item, failure), failure, fields));
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        var origin = Origin.Of(item);
        var own = _receipts.Take() ?? new Receipt { Objects = [] };
        var report = receipt.Report!;
        try
        {
            var ofFile = announcer.IsPerFile ? new Report(announcer.RequireFields(item)) : null;
            await sink.WriteAsync(item, own, cancellationToken);
            report = ofFile ?? report;
        }
        catch (TransferException exception) when (item.Address is not null)
        {
            throw new TransferException(exception.Failure with { Source = item.Address });
        }
        finally
        {
            // An original may be stored though its rendition fails.
            PassOn(own, origin, report, receipt);
        }

        if (announcer.IsPerFile)
        {
            await AnnounceAsync(origin, report, receipt, cancellationToken);
        }
    }

    public string Describe(in Item item) => sink.Describe(item);

    public Task ProbeAsync(CancellationToken cancellationToken) => sink.ProbeAsync(cancellationToken);

    private void PassOn(Receipt own, Origin origin, Report report, Receipt receipt)
    {
        foreach (var written in own.Objects!)
        {
            report.Add(origin, written);
            if (receipt.Objects is not null)
            {
                receipt.AddObject(written);
            }
        }

        if (own.HasDropped)
        {
            report.AddDropped(origin);
        }

        receipt.Add(own.Total);
        own.Clear();
        _receipts.Return(own);
    }

    /// <summary>The worker goes on at once, unless too many events wait. A folder can have any number of files.</summary>
    private Task AnnounceAsync(Origin file, Report report, Receipt receipt, CancellationToken cancellationToken)
    {
        if (announcer.Outbox.IsFull)
        {
            return announcer.AnnounceFileAsync(receipt.Message, file, report, cancellationToken);
        }

        _ = AnnounceOnHoldAsync(file, report, receipt.Message, receipt.AddHold());
        return Task.CompletedTask;
    }

    private async Task AnnounceOnHoldAsync(Origin file, Report report, MessageContent message, Hold hold)
    {
        try
        {
            await announcer.AnnounceFileAsync(message, file, report, hold.CancellationToken);
        }
        catch (Exception exception)
        {
            hold.Fail(Failure.From(exception, Stage.Notify));
            return;
        }

        hold.Complete(Completion.Ignored);
    }
}

using System.Runtime.CompilerServices;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources;

namespace TransferWorker.Actions.Transfer;

/// <summary>Stores each file that a message asks for, and its renditions.</summary>
internal sealed class TransferAction(RouteSettings route, FileWriter writer, AllowList sources, TimeProvider clock) : FileAction(route, sources, clock)
{
    private readonly bool _readsJson = writer.Layouts.Any(layout => layout.ReadsJson);
    private readonly bool[] _keysCanCollide =
        [.. writer.Layouts.Select(layout => !layout.GivesEachFileItsOwnKey || writer.Layouts.Any(other => other != layout && other.Overlaps(layout)))];

    public override Task ProbeAsync(CancellationToken cancellationToken) => writer.Layouts[0].ProbeAsync(writer.Store, cancellationToken);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected override async ValueTask<Completion> ProcessAsync(FileJob job, IWorkContext work, CancellationToken cancellationToken)
    {
        using var plan = Plan(job);
        if (await writer.FindsAllAsync(plan, cancellationToken))
        {
            return plan.Total;
        }

        using var file = await OpenSourceAsync(job.Address, cancellationToken);
        return await writer.WriteAsync(plan, file, cancellationToken);
    }

    protected override string Preview(FileJob job)
    {
        using var plan = Plan(job);
        return string.Join(", ", plan.Targets.Select(target => writer.Layouts[0].Destination.Locate(target.Key)));
    }

    protected override void RefuseLoop(string? bucket, string? key)
    {
        foreach (var layout in writer.Layouts)
        {
            layout.RefuseLoop(bucket, key);
        }
    }

    protected override void RefuseLoop(SourceAddress folder) => Array.ForEach(writer.Layouts, layout => layout.RefuseLoop(folder));

    protected override bool SharesServiceWith(SourceAddress source) => writer.Store.SharesServiceWith(source);

    private FilePlan Plan(in FileJob job)
    {
        if (_readsJson)
        {
            ObjectLayout.RequireJson(job.Content);
        }

        var plan = writer.Plan(job.Input);
        for (var i = 0; i < _keysCanCollide.Length; i++)
        {
            if (_keysCanCollide[i])
            {
                job.Folder?.Claim(plan.Targets[i].Key.Span, job.Address);
            }
        }

        return plan;
    }
}

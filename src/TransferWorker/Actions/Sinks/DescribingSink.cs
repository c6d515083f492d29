using TransferWorker.Actions.Expanders;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks;

/// <summary>For a dry run: writes nothing, and notes what another sink would.</summary>
internal sealed class DescribingSink(ISink sink) : ISink
{
    public List<string> Lines { get; } = [];

    public bool HasSeenFolder { get; private set; }

    public ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        Lines.Add(Describe(item));
        HasSeenFolder |= item.Folder is not null;
        return ValueTask.CompletedTask;
    }

    public string Describe(in Item item) => item switch
    {
        { Folder: { } folder } => $"each file below {folder}, such as {ExampleFileExpander.RelativePath} -> {sink.Describe(item)}",
        { Address: { } file } => $"{file} -> {sink.Describe(item)}",
        _ => sink.Describe(item),
    };

    public Task ProbeAsync(CancellationToken cancellationToken) => sink.ProbeAsync(cancellationToken);
}

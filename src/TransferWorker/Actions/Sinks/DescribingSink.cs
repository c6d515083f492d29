using TransferWorker.Actions.Expanders;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks;

/// <summary>For a dry run: writes nothing, and notes what another sink would.</summary>
internal sealed class DescribingSink(ISink sink, IAnnouncer? announcer) : ISink
{
    public List<string> Lines { get; } = [];

    public bool HasSeenFolder { get; private set; }

    public ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        // The lines of a batch are meant to share a key.
        var described = sink is IBatchSink ? item with { Keys = null } : item;
        Lines.Add(Describe(described) + (announcer is { IsPerFile: true } ? DescribeFields(item) : ""));
        HasSeenFolder |= item.Folder is not null;
        return ValueTask.CompletedTask;
    }

    public string Describe(in Item item) => item switch
    {
        { Folder: { } folder } => $"each file below {folder}, such as {ExampleFileExpander.RelativePath} -> {sink.Describe(item)}",
        { Address: { } file } => $"{file} -> {sink.Describe(item)}",
        _ => sink.Describe(item),
    };

    /// <summary>Fails as announcing would.</summary>
    public string DescribeFields(in Item item)
    {
        var fields = announcer!.RequireFields(item);
        return fields.Length == 0 ? "" : $"; an event with {string.Join(", ", fields.Select(field => $"{field.Key}={field.Value}"))}";
    }

    public Task ProbeAsync(CancellationToken cancellationToken) => sink.ProbeAsync(cancellationToken);
}

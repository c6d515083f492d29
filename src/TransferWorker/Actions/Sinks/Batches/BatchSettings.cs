using Storage.Core.Keys;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;

namespace TransferWorker.Actions.Sinks.Batches;

internal enum LineFormat
{
    Body,
    Envelope,
}

/// <summary>A route's <c>Batch</c>.</summary>
internal sealed record BatchSettings(BatchLimits Limits, LineFormat Line)
{
    private const string Name = "Batch";
    private const int MaxRows = 100_000;

    /// <summary>Null if the route writes an object for each message.</summary>
    public static BatchSettings? Read(Section route, ObjectSettings? objects, QueueLocation? queue)
    {
        var group = route.Group(Name);
        var limits = new BatchLimits(
            group.Size("MaxSize", 16L << 20, 1L << 10, 1L << 30),
            group.Integer("MaxMessages", MaxRows, 1, MaxRows),
            group.Duration("MaxAge", TimeSpan.FromMinutes(1), 1, 3600));
        var line = group.Choice("Line", LineFormat.Body, ("body", LineFormat.Body), ("envelope", LineFormat.Envelope));
        group.RejectUnknown();
        if (objects is null || !(route.Has(Name) || BatchKey.HasHash(objects.Key)))
        {
            return null;
        }

        ValidateKey(route, objects.Key);
        ValidateQueue(route, queue);
        ValidateHeaders(route, objects);
        return new BatchSettings(limits, line);
    }

    private static void ValidateKey(Section route, KeyTemplate key)
    {
        if (!BatchKey.HasHash(key))
        {
            route.Report("Key", "With Batch it needs {$batch}, or each batch would replace the last. End it with \"/{$batch}.jsonl.gz\".");
        }
        else if (!route.IsWritten(Name))
        {
            route.Report("Key", "{$batch} has a value only with Batch. Add 'Batch: { MaxAge: 60s }'.");
        }
    }

    private static void ValidateQueue(Section route, QueueLocation? queue)
    {
        if (queue is null)
        {
            route.Report(Name, "It needs a Queue.");
        }
        else if (queue.IsFifo)
        {
            route.Report(Name, "A FIFO queue gives no more of a group until its messages are deleted, so a batch cannot fill. Use a standard queue.");
        }
    }

    private static void ValidateHeaders(Section route, ObjectSettings objects)
    {
        var inKey = objects.Key.Text.ListPlaceholders();
        Validate("Metadata", objects.Metadata.Select(pair => pair.Value));
        Validate("Tags", objects.Tags.Select(pair => pair.Value));
        Validate("ContentType", [objects.ContentType]);
        Validate("CacheControl", [objects.CacheControl]);

        void Validate(string setting, IEnumerable<TextTemplate?> templates)
        {
            foreach (var placeholder in templates.SelectMany(template => template?.ListPlaceholders() ?? []).Except(inKey))
            {
                route.Report(setting, $"{placeholder} could differ within a batch. Remove it, or put it in Key too, written the same way.");
            }
        }
    }
}

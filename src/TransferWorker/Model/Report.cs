namespace TransferWorker.Model;

/// <summary>The file or element that a line of a report is about. The source has no query.</summary>
internal readonly record struct Origin(int? Index, string? Source)
{
    public static Origin Of(in Item item, Failure? failure = null) =>
        new(item.Element?.Index, (item.Address ?? failure?.Source)?.ToUrlWithoutQuery());
}

internal readonly record struct ReportedObject(Origin Origin, WrittenObject Written);

/// <param name="Origin">What failed.</param>
/// <param name="Failure">Why.</param>
/// <param name="Fields">Set where each file has an event of its own.</param>
internal readonly record struct ReportedFailure(Origin Origin, Failure Failure, KeyValuePair<string, string>[]? Fields = null);

/// <summary>What an event tells of a message or a file. It lists no more than an event has room for, and counts the rest.</summary>
internal sealed class Report(KeyValuePair<string, string>[] fields)
{
    private const int MaxObjects = 2000;
    private const int MaxFailures = 1000;

    private readonly Lock _lock = new();

    // An item that is tried again writes its objects again.
    private readonly Dictionary<(Origin, string?), WrittenObject> _objects = [];
    private int _unlistedObjects;
    private long _unlistedBytes;

    public KeyValuePair<string, string>[] Fields => fields;

    public List<ReportedFailure> Failures { get; } = [];

    /// <summary>The sources that were gone, on a route with <c>NotFound: drop</c>.</summary>
    public List<Origin> Dropped { get; } = [];

    public int ObjectCount => _objects.Count + _unlistedObjects;

    public int FailureCount { get; private set; }

    public int DroppedCount { get; private set; }

    public int ListedCount => _objects.Count + Failures.Count + Dropped.Count;

    public bool ListsAll => _unlistedObjects == 0 && FailureCount == Failures.Count && DroppedCount == Dropped.Count;

    public void Add(Origin origin, WrittenObject written)
    {
        lock (_lock)
        {
            if (_objects.Count < MaxObjects)
            {
                _objects[(origin, written.Key)] = written;
                return;
            }

            _unlistedObjects++;
            _unlistedBytes += written.Size ?? 0;
        }
    }

    public void Add(ReportedFailure failure)
    {
        lock (_lock)
        {
            if (FailureCount++ < MaxFailures)
            {
                Failures.Add(failure);
            }
        }
    }

    public void AddDropped(Origin origin)
    {
        lock (_lock)
        {
            if (DroppedCount++ < MaxFailures)
            {
                Dropped.Add(origin);
            }
        }
    }

    /// <summary>Readies it for another attempt, in which the items that failed run again.</summary>
    public void ClearFailures()
    {
        Failures.Clear();
        FailureCount = 0;
    }

    public long CountBytes()
    {
        var bytes = _unlistedBytes;
        foreach (var written in _objects.Values)
        {
            bytes += written.Size ?? 0;
        }

        return bytes;
    }

    /// <summary>In an order that does not depend on which worker was first: by file, with an original before its renditions.</summary>
    public ReportedObject[] ListObjects()
    {
        var objects = new ReportedObject[_objects.Count];
        var next = 0;
        foreach (var ((origin, _), written) in _objects)
        {
            objects[next++] = new ReportedObject(origin, written);
        }

        Array.Sort(objects, static (one, other) => Compare(one.Origin, other.Origin) is var order and not 0
            ? order
            : string.CompareOrdinal(one.Written.Rendition, other.Written.Rendition));
        return objects;
    }

    public void SortFailuresAndDropped()
    {
        Failures.Sort(static (one, other) => Compare(one.Origin, other.Origin));
        Dropped.Sort(Compare);
    }

    private static int Compare(Origin one, Origin other) =>
        one.Index != other.Index ? Nullable.Compare(one.Index, other.Index) : string.CompareOrdinal(one.Source, other.Source);
}

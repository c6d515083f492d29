namespace TransferWorker.Model;

/// <summary>The result of a write that succeeded, or the sum of several.</summary>
internal readonly record struct Completion(Outcome Outcome, long Bytes = 0, int Objects = 0)
{
    public static Completion Skipped => new(Outcome.Skipped, Objects: 1);

    public static Completion Ignored => new(Outcome.Ignored);

    public static Completion Stored(long bytes) => new(Outcome.Stored, bytes, Objects: 1);

    public Completion Add(Completion other)
    {
        var outcome = Outcome < other.Outcome ? Outcome : other.Outcome;
        return new Completion(outcome, Bytes + other.Bytes, Objects + other.Objects);
    }
}

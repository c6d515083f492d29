using System.IO.Enumeration;

namespace TransferWorker.Queues.Folder;

/// <summary>
/// Sums up a listing by group: for the groups that are being worked on, and for a number of others, whose hashes are the
/// lowest from <paramref name="firstHash"/> on.
/// </summary>
internal sealed class GroupSurvey(Claims claims, ulong firstHash, int capacity)
{
    private static readonly Comparer<ulong> HighestFirst = Comparer<ulong>.Create((left, right) => right.CompareTo(left));

    private readonly Dictionary<ulong, GroupSummary> _groups = claims.Groups.Distinct().ToDictionary(hash => hash, _ => new GroupSummary());
    private readonly PriorityQueue<ulong, ulong> _others = new(HighestFirst);

    public IReadOnlyDictionary<ulong, GroupSummary> Groups => _groups;

    /// <summary>The lowest hash that it had no room for.</summary>
    public ulong? FirstLeftOut { get; private set; }

    public MessageStem NewestStem { get; private set; }

    public void Add(MessageStem stem, ref FileSystemEntry entry)
    {
        if (stem > NewestStem)
        {
            NewestStem = stem;
        }

        var hash = stem.Group;
        if (!_groups.TryGetValue(hash, out var group) && !TryAdmit(hash))
        {
            return;
        }

        if (group.Count == 0 || stem.Sequence < group.HeadSequence)
        {
            group = group with { HeadSequence = stem.Sequence, HeadVisibleAt = claims.GetVisibleAt(stem, ref entry) };
        }

        _groups[hash] = group with { Count = group.Count + 1 };
    }

    private bool TryAdmit(ulong hash)
    {
        if (hash < firstHash || hash >= FirstLeftOut)
        {
            return false;
        }

        if (_others.Count < capacity)
        {
            _others.Enqueue(hash, hash);
            return true;
        }

        var highest = _others.EnqueueDequeue(hash, hash);
        _groups.Remove(highest);
        FirstLeftOut = highest;
        return highest != hash;
    }
}

internal readonly record struct GroupSummary(int Count, ulong HeadSequence, DateTime HeadVisibleAt);

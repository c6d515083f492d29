using System.IO.Enumeration;

namespace TransferWorker.Queues.Folder;

/// <summary>
/// The files that this process has received and not returned, extended or deleted. Only memory hides them, so that they
/// are free at once if it is killed. There are as many as the receiver holds.
/// </summary>
internal sealed class Claims
{
    private readonly Dictionary<MessageStem, DateTime> _visibleAt = [];

    public IEnumerable<ulong> Groups => _visibleAt.Keys.Select(stem => stem.Group);

    public void Add(MessageFile file) => _visibleAt[file.Stem] = file.VisibleAt;

    public void Remove(MessageFile file) => _visibleAt.Remove(file.Stem);

    public void RemoveExpired(DateTime now)
    {
        foreach (var (stem, visibleAt) in _visibleAt)
        {
            if (visibleAt <= now)
            {
                _visibleAt.Remove(stem);
            }
        }
    }

    /// <summary>When a listed file may be received: by its claim, or else by its modification time.</summary>
    public DateTime GetVisibleAt(MessageStem stem, ref FileSystemEntry entry)
    {
        if (MessageFile.ReceiveCountOf(entry.FileName) == 0)
        {
            return DateTime.MinValue;
        }

        return _visibleAt.TryGetValue(stem, out var visibleAt) ? visibleAt : entry.LastWriteTimeUtc.UtcDateTime;
    }
}

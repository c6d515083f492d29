namespace TransferWorker.Queues.Folder;

/// <summary>The files of one scan. It finds the next that may be received without passing over those that may not.</summary>
internal sealed class FileWindow
{
    private static readonly Comparer<MessageFile> OldestFirst =
        Comparer<MessageFile>.Create((left, right) => left.Stem.CompareTo(right.Stem));

    private static readonly Comparer<MessageFile> DueFirst = Comparer<MessageFile>.Create((left, right) =>
        left.VisibleAt == right.VisibleAt ? OldestFirst.Compare(left, right) : left.VisibleAt.CompareTo(right.VisibleAt));

    private readonly Dictionary<MessageStem, MessageFile> _byStem;

    // A file with none ahead of it is in one of these two. In a standard queue, that is every file.
    private readonly SortedSet<MessageFile> _ready = new(OldestFirst);
    private readonly SortedSet<MessageFile> _hidden = new(DueFirst);

    // Files that may go in the current batch only, as those ahead of them are in it.
    private readonly SortedSet<MessageFile> _followers = new(OldestFirst);
    private readonly List<MessageFile> _offered = [];

    // Retries go first. Without a limit, enough of them would keep the rest of the folder from ever having a turn.
    private int _retriesLeft;

    public FileWindow(IReadOnlyList<MessageFile> files, bool isFifo, int maxRetries, DateTime now)
    {
        _byStem = new(files.Count);
        _retriesLeft = maxRetries;
        MessageFile? previous = null;
        foreach (var file in files)
        {
            // A file that is renamed during the listing can show twice.
            if (!_byStem.TryAdd(file.Stem, file))
            {
                continue;
            }

            if (isFifo && previous?.Stem.Group == file.Stem.Group)
            {
                previous.Next = file;
                file.Previous = previous;
            }

            Place(file, now);
            previous = file;
        }
    }

    public MessageFile? Find(MessageStem stem) => _byStem.GetValueOrDefault(stem);

    public void Hide(MessageFile file, DateTime visibleAt)
    {
        Displace(file);
        file.VisibleAt = visibleAt;
        if (file.Previous is null)
        {
            _hidden.Add(file);
        }
    }

    public void Remove(MessageFile file, DateTime now)
    {
        Displace(file);
        _byStem.Remove(file.Stem);
        file.Previous?.Next = file.Next;
        if (file.Next is { } next)
        {
            next.Previous = file.Previous;
            Place(next, now);
        }
    }

    /// <inheritdoc cref="FolderIndex.EnumerateVisible"/>
    public IEnumerable<MessageFile> EnumerateVisible(DateTime now)
    {
        RevealDue(now);
        try
        {
            while (TakeOldest() is { } file)
            {
                var receiveCount = file.ReceiveCount;
                _offered.Add(file);
                yield return file;

                var isPassedOver = _byStem.ContainsKey(file.Stem) && file.ReceiveCount == receiveCount;
                if (!isPassedOver && file.Next is { Previous: not null } next && next.VisibleAt <= now)
                {
                    _followers.Add(next);
                }
            }
        }
        finally
        {
            EndBatch(now);
        }
    }

    /// <summary>Puts back the files that the caller left as they were.</summary>
    private void EndBatch(DateTime now)
    {
        foreach (var file in _offered)
        {
            if (_byStem.ContainsKey(file.Stem) && !_hidden.Contains(file))
            {
                Place(file, now);
            }
        }

        _offered.Clear();
        _followers.Clear();
    }

    private MessageFile? TakeOldest()
    {
        var isFollowerOlder = _followers.Min is { } follower && (_ready.Min is not { } ready || OldestFirst.Compare(follower, ready) < 0);
        var files = isFollowerOlder ? _followers : _ready;
        if (files.Min is not { } oldest)
        {
            return null;
        }

        files.Remove(oldest);
        return oldest;
    }

    private void RevealDue(DateTime now)
    {
        while (_retriesLeft > 0 && _hidden.Min is { } file && file.VisibleAt <= now)
        {
            _hidden.Remove(file);
            _ready.Add(file);
            _retriesLeft--;
        }
    }

    private void Place(MessageFile file, DateTime now)
    {
        if (file.Previous is not null)
        {
            return;
        }

        var files = file.VisibleAt > now ? _hidden : _ready;
        files.Add(file);
    }

    private void Displace(MessageFile file)
    {
        _ready.Remove(file);
        _hidden.Remove(file);
    }
}

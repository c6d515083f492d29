namespace TransferWorker.Queues.Folder;

/// <summary>Keeps the oldest of the files that it is given, up to a number. One that it drops again has cost no allocation.</summary>
internal sealed class OldestFiles(int capacity)
{
    private static readonly Comparer<MessageStem> NewestFirst = Comparer<MessageStem>.Create((left, right) => right.CompareTo(left));

    private readonly PriorityQueue<(int ReceiveCount, DateTime VisibleAt), MessageStem> _files = new(NewestFirst);

    private bool IsFull => _files.Count == capacity;

    public bool WouldKeep(MessageStem stem) => !IsFull || (_files.TryPeek(out _, out var newest) && stem < newest);

    public void Add(MessageStem stem, int receiveCount, DateTime visibleAt)
    {
        if (IsFull)
        {
            _files.EnqueueDequeue((receiveCount, visibleAt), stem);
            return;
        }

        _files.Enqueue((receiveCount, visibleAt), stem);
    }

    /// <summary>Empties it, and gives its files oldest first.</summary>
    public MessageFile[] TakeAll()
    {
        var files = new MessageFile[_files.Count];
        while (_files.TryDequeue(out var file, out var stem))
        {
            files[_files.Count] = new MessageFile(stem, file.ReceiveCount, file.VisibleAt);
        }

        return files;
    }
}

namespace TransferWorker.Queues.Folder;

/// <summary>Keeps the oldest of the files that it is given, up to a number.</summary>
internal sealed class OldestFiles(int capacity)
{
    private static readonly Comparer<string> NewestFirst = Comparer<string>.Create((left, right) => string.CompareOrdinal(right, left));

    private readonly PriorityQueue<MessageFile, string> _files = new(NewestFirst);

    public bool IsFull => _files.Count == capacity;

    public bool WouldKeep(ReadOnlySpan<char> stem) => !IsFull || stem.SequenceCompareTo(_files.Peek().Stem) < 0;

    public void Add(MessageFile file)
    {
        if (IsFull)
        {
            _files.EnqueueDequeue(file, file.Stem);
            return;
        }

        _files.Enqueue(file, file.Stem);
    }

    /// <summary>Empties it, and gives its files oldest first.</summary>
    public MessageFile[] TakeAll()
    {
        var files = new MessageFile[_files.Count];
        for (var i = files.Length - 1; i >= 0; i--)
        {
            files[i] = _files.Dequeue();
        }

        return files;
    }
}

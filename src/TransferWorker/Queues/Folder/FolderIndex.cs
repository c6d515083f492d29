using System.IO.Enumeration;

namespace TransferWorker.Queues.Folder;

/// <summary>The oldest messages of a folder, in order. Its size is bounded however many files there are.</summary>
internal sealed class FolderIndex(string folder, bool isFifo)
{
    private const int MaxAddedPerScan = 20_000;
    private const int MaxKnown = 120_000;

    private static readonly Comparer<string> NewestFirst = Comparer<string>.Create((left, right) => string.CompareOrdinal(right, left));

    private readonly LinkedList<MessageFile> _inOrder = [];
    private readonly Dictionary<string, LinkedListNode<MessageFile>> _byStem = [];

    public static IEnumerable<MessageFile> List(string folder)
    {
        var files = new FileSystemEnumerable<MessageFile?>(folder, ToMessageFile)
        {
            ShouldIncludePredicate = (ref entry) => FileSystemName.MatchesSimpleExpression(MessageFile.Pattern, entry.FileName),
        };
        return files.OfType<MessageFile>();
    }

    /// <summary>The file a receipt stands for, unless it has been received again since.</summary>
    public MessageFile? Find(string receipt)
    {
        var stem = receipt.Split('.')[0];
        return _byStem.TryGetValue(stem, out var node) && node.Value.Name == receipt ? node.Value : null;
    }

    public void Remove(MessageFile file)
    {
        _byStem.Remove(file.Stem, out var node);
        _inOrder.Remove(node!);
    }

    /// <summary>
    /// The files that may be received, oldest first. The caller claims or removes each before it asks for the next, and in
    /// a FIFO queue one that it leaves as it is holds back its group.
    /// </summary>
    public IEnumerable<MessageFile> EnumerateVisible(DateTime now)
    {
        var blockedGroups = new HashSet<string>();
        var next = _inOrder.First;
        while (next is { } node)
        {
            next = node.Next;
            var file = node.Value;
            var receiveCount = file.ReceiveCount;
            var isInFlight = receiveCount > 0 && file.VisibleAt > now;
            if (!isInFlight && !blockedGroups.Contains(file.GroupHash))
            {
                yield return file;
            }

            var isPassedOver = node.List is not null && file.ReceiveCount == receiveCount;
            if (isFifo && isPassedOver)
            {
                blockedGroups.Add(file.GroupHash);
            }
        }
    }

    /// <summary>Adds the oldest files that it does not know yet.</summary>
    public void Scan()
    {
        // A listing can miss a file that arrives during it, yet show a later one. A second listing shows all that came
        // before the newest file of the first.
        var maxStem = isFifo ? FindNewestStem() : null;
        var room = Math.Min(MaxAddedPerScan, MaxKnown - _byStem.Count);
        var oldest = new PriorityQueue<MessageFile, string>(NewestFirst);
        foreach (var file in List(folder))
        {
            var isTooNew = maxStem is not null && string.CompareOrdinal(file.Stem, maxStem) > 0;
            if (isTooNew || _byStem.ContainsKey(file.Stem))
            {
                continue;
            }

            oldest.Enqueue(file, file.Stem);
            if (oldest.Count > room)
            {
                oldest.Dequeue();
            }
        }

        // A file that is renamed during the listing can show twice.
        var added = oldest.UnorderedItems
            .Select(item => item.Element)
            .DistinctBy(file => file.Stem)
            .OrderBy(file => file.Stem, StringComparer.Ordinal);
        foreach (var file in added)
        {
            _byStem[file.Stem] = _inOrder.AddLast(file);
        }
    }

    private static MessageFile? ToMessageFile(ref FileSystemEntry entry) =>
        MessageFile.FromName(entry.FileName.ToString(), entry.LastWriteTimeUtc.UtcDateTime);

    private string FindNewestStem() => List(folder).Select(file => file.Stem).Max(StringComparer.Ordinal) ?? "";
}

using System.IO.Enumeration;

namespace TransferWorker.Queues.Folder;

/// <summary>The oldest messages of a folder, in order. Its size is bounded however many files there are.</summary>
internal sealed class FolderIndex(string folder, bool isFifo)
{
    private const int MostAddedPerScan = 20_000;
    private const int MostKnown = 120_000;

    private readonly LinkedList<MessageFile> _inOrder = [];
    private readonly Dictionary<string, LinkedListNode<MessageFile>> _byStem = [];

    public static IEnumerable<MessageFile> List(string folder) =>
        new FileSystemEnumerable<MessageFile?>(folder, (ref entry) => MessageFile.FromName(entry.FileName.ToString(), entry.LastWriteTimeUtc.UtcDateTime))
        {
            ShouldIncludePredicate = (ref entry) => FileSystemName.MatchesSimpleExpression(MessageFile.Pattern, entry.FileName),
        }.OfType<MessageFile>();

    /// <summary>The file a receipt stands for, unless it has been received again since.</summary>
    public MessageFile? Find(string receipt) =>
        _byStem.TryGetValue(receipt.Split('.')[0], out var node) && node.Value.Name == receipt ? node.Value : null;

    public void Remove(MessageFile file)
    {
        _byStem.Remove(file.Stem, out var node);
        _inOrder.Remove(node!);
    }

    public List<MessageFile> FindVisible(int most, DateTime now)
    {
        var visible = new List<MessageFile>();
        var blockedGroups = new HashSet<string>();
        for (var node = _inOrder.First; node is not null && visible.Count < most; node = node.Next)
        {
            var file = node.Value;
            if (file.ReceiveCount > 0 && file.VisibleAt > now)
            {
                if (isFifo)
                {
                    blockedGroups.Add(file.GroupHash);
                }
            }
            else if (!blockedGroups.Contains(file.GroupHash))
            {
                visible.Add(file);
            }
        }

        return visible;
    }

    public void Scan()
    {
        // A listing can miss a file that arrives during it, yet show a later one. A second listing shows all that came
        // before the newest file of the first.
        var newest = isFifo ? List(folder).Select(file => file.Stem).Max(StringComparer.Ordinal) ?? "" : null;
        var room = Math.Min(MostAddedPerScan, MostKnown - _byStem.Count);
        var oldest = new PriorityQueue<MessageFile, string>(Comparer<string>.Create((left, right) => string.CompareOrdinal(right, left)));
        foreach (var file in List(folder).Where(file => !_byStem.ContainsKey(file.Stem) && string.CompareOrdinal(file.Stem, newest ?? file.Stem) <= 0))
        {
            oldest.Enqueue(file, file.Stem);
            if (oldest.Count > room)
            {
                oldest.Dequeue();
            }
        }

        foreach (var file in oldest.UnorderedItems.Select(item => item.Element).DistinctBy(file => file.Stem).OrderBy(file => file.Stem, StringComparer.Ordinal))
        {
            _byStem[file.Stem] = _inOrder.AddLast(file);
        }
    }
}

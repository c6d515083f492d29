namespace TransferWorker.Queues.Folder;

/// <summary>Takes the oldest visible files after those of the last scan.</summary>
internal sealed class StandardScanner(string folder, Claims claims, int windowSize) : IFolderScanner
{
    private string _lastTaken = "";

    // A pass leaves out what arrives during it. Otherwise a busy sender could keep it from ever returning to the retries.
    private string? _lastOfPass;

    public ScanResult Scan(DateTime now)
    {
        var oldest = new OldestFiles(windowSize);
        var newest = "";
        var listed = MessageFolder.Visit(folder, (ref entry) =>
        {
            var stem = MessageFile.StemOf(entry.FileName);
            if (stem.SequenceCompareTo(newest) > 0)
            {
                newest = stem.ToString();
            }

            if (IsAhead(stem) && oldest.WouldKeep(stem) && claims.GetVisibleAt(ref entry) <= now)
            {
                oldest.Add(MessageFile.FromName(entry.FileName, DateTime.MinValue));
            }
        });

        _lastOfPass ??= newest;
        var files = oldest.TakeAll();
        var endsPass = files.Length < windowSize || files[^1].Stem == _lastOfPass;
        if (endsPass)
        {
            _lastTaken = "";
            _lastOfPass = null;
        }
        else
        {
            _lastTaken = files[^1].Stem;
        }

        return new ScanResult(files, listed);
    }

    private bool IsAhead(ReadOnlySpan<char> stem) =>
        stem.SequenceCompareTo(_lastTaken) > 0 && (_lastOfPass is null || stem.SequenceCompareTo(_lastOfPass) <= 0);
}

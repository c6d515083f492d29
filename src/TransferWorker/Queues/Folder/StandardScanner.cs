namespace TransferWorker.Queues.Folder;

/// <summary>Takes the oldest visible files after those of the last scan.</summary>
internal sealed class StandardScanner(string folder, Claims claims, int windowSize) : IFolderScanner
{
    private readonly OldestFiles _oldest = new(windowSize);

    // What is left of the pass under way. It leaves out what arrived since it began: otherwise a busy sender could keep
    // it from ever returning to the retries.
    private (MessageStem After, MessageStem Last)? _rest;

    public ScanResult Scan(DateTime now)
    {
        MessageStem newest = default;
        var listed = MessageFolder.Visit(folder, (stem, ref entry) =>
        {
            if (stem > newest)
            {
                newest = stem;
            }

            if (IsInPass(stem) && _oldest.WouldKeep(stem) && claims.GetVisibleAt(stem, ref entry) <= now)
            {
                _oldest.Add(stem, MessageFile.ReceiveCountOf(entry.FileName), DateTime.MinValue);
            }
        });

        var files = _oldest.TakeAll();
        var last = _rest?.Last ?? newest;
        var endsPass = files.Length < windowSize || files[^1].Stem == last;
        _rest = endsPass ? null : (files[^1].Stem, last);
        return new ScanResult(files, listed);
    }

    private bool IsInPass(MessageStem stem) => _rest is not { } rest || (stem > rest.After && stem <= rest.Last);
}

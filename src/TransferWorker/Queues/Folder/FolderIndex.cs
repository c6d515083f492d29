using TransferWorker.Model;

namespace TransferWorker.Queues.Folder;

/// <summary>Knows a folder's messages one window at a time, so that it reaches all of them in bounded memory.</summary>
internal sealed class FolderIndex
{
    // A large folder is listed in vain for at most a tenth of the time.
    private const int RestPerScanTime = 9;

    private readonly string _folder;
    private readonly bool _isFifo;
    private readonly FolderIndexLimits _limits;
    private readonly TimeProvider _clock;
    private readonly Claims _claims = new();
    private readonly IFolderScanner _scanner;
    private FileWindow _window;
    private int _claimedSinceScan;
    private DateTime _restUntil;

    public FolderIndex(string folder, bool isFifo, FolderIndexLimits limits, TimeProvider clock)
    {
        _folder = folder;
        _isFifo = isFifo;
        _limits = limits;
        _clock = clock;
        _scanner = isFifo ? new FifoScanner(folder, _claims, limits.WindowSize) : new StandardScanner(folder, _claims, limits.WindowSize);
        _window = new FileWindow([], isFifo, maxRetries: 0, Now);
    }

    private DateTime Now => _clock.GetUtcNow().UtcDateTime;

    /// <summary>
    /// The files that may be received, oldest first. The caller claims or removes each before it asks for the next, and in
    /// a FIFO queue one that it leaves as it is holds back its group.
    /// </summary>
    public IEnumerable<MessageFile> EnumerateVisible() => _window.EnumerateVisible(Now);

    public void RecordClaimed(MessageFile file, DateTime visibleAt)
    {
        file.ReceiveCount++;
        _window.Hide(file, visibleAt);
        _claims.Add(file);
        _claimedSinceScan++;
    }

    /// <summary>From here on the file's modification time says when it is visible.</summary>
    public void RecordHidden(MessageFile file, DateTime visibleAt)
    {
        _claims.Remove(file);
        if (_window.Find(file.Stem) is { } known)
        {
            _window.Hide(known, visibleAt);
        }
    }

    public void Remove(MessageFile file)
    {
        _claims.Remove(file);
        if (_window.Find(file.Stem) is { } known)
        {
            _window.Remove(known, Now);
        }
    }

    /// <summary>Moves on from a window that has nothing to give. False while it rests between two scans of a large folder.</summary>
    public bool TryScan()
    {
        var started = Now;
        var wasLastScanWorthwhile = _claimedSinceScan >= _limits.WindowSize / 2;
        if (started < _restUntil && !wasLastScanWorthwhile)
        {
            return false;
        }

        // The old window goes first, so that the two are never in memory together.
        _window = new FileWindow([], _isFifo, maxRetries: 0, started);
        _claims.RemoveExpired(started);
        var scan = _scanner.Scan(started);
        _window = new FileWindow(scan.Files, _isFifo, _limits.RetriesPerWindow, started);
        _claimedSinceScan = 0;

        var ended = Now;
        var isLarge = scan.Listed > _limits.SmallFolder;
        _restUntil = isLarge ? ended + (RestPerScanTime * (ended - started)) : default;
        return true;
    }

    public QueueDepth Count()
    {
        var now = Now;
        var hidden = 0;
        var total = MessageFolder.Visit(_folder, (stem, ref entry) =>
        {
            if (_claims.GetVisibleAt(stem, ref entry) > now)
            {
                hidden++;
            }
        });
        return new QueueDepth(total - hidden, hidden);
    }
}

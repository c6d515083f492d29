namespace TransferWorker.Sources.Folders;

/// <summary>Limits the listings that all the walks of one source fetch early: how many run at once, and the memory they keep.</summary>
/// <remarks>Nobody waits for it. A walk that is refused lists the folder when its turn comes.</remarks>
internal sealed class PrefetchBudget(int maxConcurrency, TimeSpan timeout, TimeProvider clock)
{
    public const int MaxRunning = 16;
    public const int MaxBytes = 4 << 20;

    /// <summary>About 1,500 files or 350 subfolders, with short names.</summary>
    public const int MaxListingBytes = 128 << 10;

    /// <summary>How far ahead of a walk a listing may be, in folders.</summary>
    public const int MaxDistance = MaxBytes / MaxListingBytes;

    private const int InitialLimit = 4;

    private readonly Lock _lock = new();

    // A walk's own listing counts towards MaxConcurrency too.
    private readonly int _maxLimit = Math.Min(MaxRunning, maxConcurrency - 1);

    // A server may answer one request at a time. Those for files must not time out behind a queue of listings.
    private readonly TimeSpan _slowAfter = timeout / 10;
    private int _limit = InitialLimit;
    private int _running;
    private int _freeBytes = MaxBytes;

    public TimeProvider Clock => clock;

    /// <summary>Reserves a turn and <see cref="MaxListingBytes"/>, for a folder that has so many others before it.</summary>
    public bool TryStart(int distance)
    {
        lock (_lock)
        {
            // It leaves room for those before it. Otherwise the upper levels of a tree would take all, and keep it longest.
            var neededBytes = (distance + 1) * MaxListingBytes;
            if (_running >= Math.Min(_limit, _maxLimit) || _freeBytes < neededBytes)
            {
                return false;
            }

            _running++;
            _freeBytes -= MaxListingBytes;
            return true;
        }
    }

    /// <summary>Ends a turn. The bytes that are kept must be released later.</summary>
    public void Finish(int keptBytes, TimeSpan elapsed, bool isWasted)
    {
        lock (_lock)
        {
            _running--;
            _freeBytes += MaxListingBytes - keptBytes;
            if (isWasted || elapsed > _slowAfter)
            {
                _limit = Math.Max(_limit / 2, 1);
            }
            else if (_limit < _maxLimit)
            {
                _limit++;
            }
        }
    }

    public void Release(int keptBytes)
    {
        lock (_lock)
        {
            _freeBytes += keptBytes;
        }
    }
}

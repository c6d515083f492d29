using System.Runtime.CompilerServices;

namespace TransferWorker.Sources.Folders;

/// <summary>Lists folders for one walk, and meanwhile fetches the listings that it will ask for next.</summary>
/// <remarks>
/// It decides nothing: the walk sees the same entries in the same order as without it. Listings start only while the walk
/// moves, and each runs to its end unaided, so a walk that waits for transfers keeps none of them waiting.
/// </remarks>
/// <param name="source">Where the folders are.</param>
/// <param name="budget">The source's.</param>
/// <param name="waiting">The folders that the walk has yet to list. They are only read.</param>
/// <param name="findSubfolder">The subfolder that the walk will enter for an entry, if any.</param>
/// <param name="walkToken">Ends the walk.</param>
internal sealed class ListingPrefetcher(
    IFolderSource source,
    PrefetchBudget budget,
    Stack<Folder> waiting,
    Func<Folder, FolderEntry, Folder?> findSubfolder,
    CancellationToken walkToken) : IAsyncDisposable
{
    /// <summary>Transfers may hold a walk up for hours, while files come and go.</summary>
    public static readonly TimeSpan MaxAge = TimeSpan.FromSeconds(30);

    private readonly Dictionary<string, Task<PrefetchedListing?>> _listings = [];
    private readonly CancellationTokenSource _stop = CancellationTokenSource.CreateLinkedTokenSource(walkToken);

    // After a folder that was too large or failed, its neighbours would most likely be fetched in vain.
    private bool _isPaused;

    public async IAsyncEnumerable<FolderEntry> ListAsync(Folder folder, [EnumeratorCancellation] CancellationToken cancellationToken)
    {
        var listing = await TakeAsync(folder);
        cancellationToken.ThrowIfCancellationRequested();
        if (listing is not null)
        {
            _isPaused = false;
            foreach (var entry in listing.Entries)
            {
                yield return entry;
            }

            yield break;
        }

        _isPaused = true;
        var bytes = 0L;
        await foreach (var entry in source.ListAsync(folder.Address, cancellationToken))
        {
            bytes += PrefetchedListing.SizeOf(entry, folder.Address);
            yield return entry;
        }

        _isPaused = bytes > PrefetchBudget.MaxListingBytes;
    }

    public async ValueTask DisposeAsync()
    {
        await _stop.CancelAsync();
        foreach (var reading in _listings.Values)
        {
            if (await reading is { } listing)
            {
                budget.Release(listing.Bytes);
            }
        }

        _listings.Clear();
        _stop.Dispose();
    }

    /// <summary>Null if the folder has yet to be listed.</summary>
    private async ValueTask<PrefetchedListing?> TakeAsync(Folder folder)
    {
        if (!_listings.TryGetValue(folder.Address.Path, out var reading))
        {
            StartNext(folder, listing: null);
            return null;
        }

        if (!reading.IsCompleted)
        {
            StartNext(folder, listing: null);
        }

        var listing = await reading;
        _listings.Remove(folder.Address.Path);
        if (listing is null)
        {
            return null;
        }

        budget.Release(listing.Bytes);
        if (budget.Clock.GetElapsedTime(listing.ReadAt) > MaxAge)
        {
            return null;
        }

        StartNext(folder, listing);
        return listing;
    }

    /// <summary>Starts the listings that follow the current one, nearest first, as far as the budget allows.</summary>
    private void StartNext(Folder current, PrefetchedListing? listing)
    {
        if (_isPaused || _stop.IsCancellationRequested)
        {
            return;
        }

        var distance = 0;
        if (listing is not null && !TryStartBelow(current, listing, ref distance))
        {
            return;
        }

        foreach (var folder in waiting)
        {
            if (!TryStartTree(folder, ref distance))
            {
                return;
            }
        }
    }

    /// <summary>Starts a folder's listing or, if that has arrived, those below it. False once no more may start.</summary>
    private bool TryStartTree(Folder folder, ref int distance)
    {
        var foldersBefore = distance;
        distance++;
        if (foldersBefore >= PrefetchBudget.MaxDistance)
        {
            return false;
        }

        // Only the walk can tell whether it is a loop.
        if (folder.IsLink || folder.RepeatsAnId)
        {
            return true;
        }

        if (_listings.TryGetValue(folder.Address.Path, out var reading))
        {
            var listing = reading.IsCompletedSuccessfully ? reading.Result : null;
            return listing is null || TryStartBelow(folder, listing, ref distance);
        }

        if (!budget.TryStart(foldersBefore))
        {
            return false;
        }

        _listings.Add(folder.Address.Path, PrefetchedListing.ReadAsync(source, folder.Address, budget, _stop.Token));
        return true;
    }

    private bool TryStartBelow(Folder folder, PrefetchedListing listing, ref int distance)
    {
        listing.Subfolders ??= FindSubfolders(folder, listing);
        foreach (var subfolder in listing.Subfolders)
        {
            if (!TryStartTree(subfolder, ref distance))
            {
                return false;
            }
        }

        return true;
    }

    private List<Folder> FindSubfolders(Folder folder, PrefetchedListing listing)
    {
        List<Folder> subfolders = [];
        foreach (var entry in listing.Entries)
        {
            // A junction, which may turn out to be a loop.
            if (entry.Name == "." && entry.Id != folder.Id)
            {
                return [];
            }

            if (findSubfolder(folder, entry) is { } subfolder)
            {
                subfolders.Add(subfolder);
            }
        }

        // The walk takes the last one first.
        subfolders.Reverse();
        return subfolders;
    }
}

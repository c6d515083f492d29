using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Sources.Folders;

/// <summary>A file to transfer, or with a problem, an entry that cannot be.</summary>
internal readonly record struct FoundFile(SourceAddress Address, Failure? Problem = null);

/// <summary>Streams the files below a folder. It lists one folder at a time, and remembers only those still to list.</summary>
internal sealed class TreeWalk(IFolderSource source, SourceAddress root, FileFilter filter, Action<SourceAddress> onLoop)
{
    private const int MostLevels = 100;
    private const int MostWaitingFolders = 200_000;
    private const int MostLinksFollowed = 1000;

    private readonly Stack<Folder> _waiting = new();
    private int _linksFollowed;

    /// <summary>A folder below the root that cannot be listed is one more failure among the files. The root's own is thrown.</summary>
    public async IAsyncEnumerable<FoundFile> FindAsync([EnumeratorCancellation] CancellationToken cancellationToken)
    {
        _waiting.Push(new Folder(root, Parent: null, IsLink: false));
        while (_waiting.TryPop(out var folder))
        {
            await using var files = ListAsync(folder, cancellationToken).GetAsyncEnumerator(cancellationToken);
            for (Failure? problem = null; problem is null;)
            {
                try
                {
                    if (!await files.MoveNextAsync())
                    {
                        break;
                    }
                }
                catch (TransferException exception) when (folder.Parent is not null)
                {
                    problem = exception.Failure;
                }

                yield return problem is null ? files.Current : new FoundFile(folder.Address, problem);
            }
        }
    }

    private static TransferException TooLarge(string what) => TransferException.Permanent(Stage.Source, Reason.TooLarge, $"{what} Name smaller folders, or Exclude some.");

    private async IAsyncEnumerable<FoundFile> ListAsync(Folder folder, [EnumeratorCancellation] CancellationToken cancellationToken)
    {
        if (folder.RepeatsAnAncestor || (folder.IsLink && !await TryFollowAsync(folder, cancellationToken)))
        {
            onLoop(folder.Address);
            yield break;
        }

        await foreach (var entry in source.ListAsync(folder.Address, cancellationToken))
        {
            if (Visit(folder, entry) is { } found)
            {
                yield return found;
            }
            else if (entry.Name == "." && folder.RepeatsAnAncestor)
            {
                // A junction has an id of its own in its parent's listing, and shows its target's only from inside.
                onLoop(folder.Address);
                yield break;
            }
        }
    }

    private FoundFile? Visit(Folder folder, FolderEntry entry)
    {
        if (entry is { Name: "." or "..", Kind: not EntryKind.File })
        {
            folder.Id = entry.Name == "." ? entry.Id : folder.Id;
            return null;
        }

        var path = string.Concat(folder.Address.Path, entry.Name, entry.Kind == EntryKind.File ? "" : "/");
        var relative = path.AsSpan(root.Path.Length);
        if (entry.Kind == EntryKind.File ? !filter.Takes(relative) : filter.Excludes(relative))
        {
            return null;
        }

        if (source.ListsWholeTree)
        {
            return new FoundFile(SourceAddress.ForS3(new S3Location(root.Host, path)));
        }

        var address = root with { Path = path };
        if (entry.Name is "" || entry.Name.AsSpan().ContainsAny('/', '\0') || UrlPath.HasDotSegment(entry.Name))
        {
            return new FoundFile(address, TransferException.Permanent(Stage.Source, Reason.NotAllowed, "Its name could lead out of its folder. Rename it.").Failure);
        }

        if (entry.Kind == EntryKind.File)
        {
            return new FoundFile(address);
        }

        if (relative.Count('/') > MostLevels)
        {
            return new FoundFile(address, TooLarge($"It lies over {MostLevels} levels deep.").Failure);
        }

        _waiting.Push(_waiting.Count < MostWaitingFolders
            ? new Folder(address, folder, entry.Kind == EntryKind.FolderLink) { Id = entry.Id }
            : throw TooLarge($"Over {MostWaitingFolders} folders wait to be listed."));
        return null;
    }

    /// <summary>False for a link to a folder that the walk came through, or one above that: it would lead back here for ever.</summary>
    private async Task<bool> TryFollowAsync(Folder link, CancellationToken cancellationToken)
    {
        link.RealParent = (await source.ResolveAsync(link.Parent!.Address, cancellationToken)).Trim('/');
        var target = (await source.ResolveAsync(link.Address, cancellationToken)).Trim('/');
        for (var passed = link; passed is not null; passed = passed.Parent)
        {
            if (passed.RealParent is { } place && UrlPath.IsWithin(place, target))
            {
                return false;
            }
        }

        return ++_linksFollowed <= MostLinksFollowed ? true : throw TooLarge($"Over {MostLinksFollowed} links lead to other folders.");
    }

    private sealed record Folder(SourceAddress Address, Folder? Parent, bool IsLink)
    {
        public long Id { get; set; }

        /// <summary>For a link, the real path of the folder that holds it.</summary>
        public string? RealParent { get; set; }

        public bool RepeatsAnAncestor => Id != 0 && Parent?.HasOnItsPath(Id) == true;

        private bool HasOnItsPath(long id) => Id == id || Parent?.HasOnItsPath(id) == true;
    }
}

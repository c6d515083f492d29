namespace TransferWorker.Sources.Folders;

/// <summary>A route's <c>Include</c> and <c>Exclude</c>.</summary>
internal sealed class FileFilter(Glob[] include, Glob[] exclude)
{
    public bool Takes(ReadOnlySpan<char> path) => (include.Length == 0 || AnyCovers(include, path)) && !Excludes(path);

    public bool Excludes(ReadOnlySpan<char> path) => AnyCovers(exclude, path);

    private static bool AnyCovers(Glob[] globs, ReadOnlySpan<char> path)
    {
        foreach (var glob in globs)
        {
            if (glob.Covers(path))
            {
                return true;
            }
        }

        return false;
    }
}

namespace TransferWorker.Sources.Folders;

/// <summary>A route's <c>Include</c> and <c>Exclude</c>.</summary>
internal sealed class FileFilter(Glob[] include, Glob[] exclude)
{
    public bool Includes(ReadOnlySpan<char> path) => (include.Length == 0 || AnyMatches(include, path)) && !Excludes(path);

    public bool Excludes(ReadOnlySpan<char> path) => AnyMatches(exclude, path);

    private static bool AnyMatches(Glob[] globs, ReadOnlySpan<char> path)
    {
        foreach (var glob in globs)
        {
            if (glob.Matches(path))
            {
                return true;
            }
        }

        return false;
    }
}

using System.IO.Enumeration;

namespace TransferWorker.Sources.Folders;

/// <summary>
/// A pattern for relative paths, in any letter case. As in .gitignore, one with no slash inside it matches at any depth.
/// </summary>
internal sealed class Glob(string pattern)
{
    private const string AnyFolders = "**";

    private readonly string[] _segments = Parse(pattern);

    /// <summary>Whether it matches the path, or a folder that the path lies in.</summary>
    public bool Matches(ReadOnlySpan<char> path) => Matches(_segments, path);

    private static string[] Parse(string pattern)
    {
        var segments = pattern.Split('/').Where(segment => segment is not ("" or "."));
        var isAnchored = pattern.TrimEnd('/').Contains('/', StringComparison.Ordinal);
        return isAnchored ? [.. segments] : [AnyFolders, .. segments];
    }

    private static bool Matches(ReadOnlySpan<string> segments, ReadOnlySpan<char> path)
    {
        if (segments.IsEmpty || path.IsEmpty)
        {
            return !segments.ContainsAnyExcept(AnyFolders);
        }

        var slash = path.IndexOf('/');
        var name = slash < 0 ? path : path[..slash];
        var rest = slash < 0 ? [] : path[(slash + 1)..];
        if (segments[0] == AnyFolders)
        {
            // It stands for no folder at all, or for this one and maybe more.
            return Matches(segments[1..], path) || Matches(segments, rest);
        }

        return FileSystemName.MatchesSimpleExpression(segments[0], name) && Matches(segments[1..], rest);
    }
}

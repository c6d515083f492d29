using System.IO.Enumeration;

namespace TransferWorker.Sources.Folders;

/// <summary>A pattern for relative paths, in any letter case. As in .gitignore, one with no slash inside it matches at any depth.</summary>
internal sealed class Glob(string pattern)
{
    private const string AnyFolders = "**";

    private readonly string[] _segments = [.. pattern.TrimEnd('/').Contains('/', StringComparison.Ordinal) ? [] : (string[])[AnyFolders], .. pattern.Split('/').Where(segment => segment is not ("" or "."))];

    /// <summary>Whether it matches the path, or a folder that the path lies in.</summary>
    public bool Covers(ReadOnlySpan<char> path) => Covers(_segments, path);

    private static bool Covers(ReadOnlySpan<string> segments, ReadOnlySpan<char> path)
    {
        if (segments.IsEmpty || path.IsEmpty)
        {
            return !segments.ContainsAnyExcept(AnyFolders);
        }

        var slash = path.IndexOf('/');
        var rest = slash < 0 ? [] : path[(slash + 1)..];
        return segments[0] == AnyFolders
            ? Covers(segments[1..], path) || Covers(segments, rest)
            : FileSystemName.MatchesSimpleExpression(segments[0], slash < 0 ? path : path[..slash]) && Covers(segments[1..], rest);
    }
}

using System.Text;
using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>Finds the kind of source for a URL. A scheme that no kind claims is refused.</summary>
internal sealed class SourceKinds(IReadOnlyList<ISourceKind> kinds)
{
    public const string SchemeSeparator = "://";

    private const int MaxSchemeLength = 16;

    private readonly (string Scheme, ISourceKind Kind)[] _schemes =
        [.. kinds.SelectMany(kind => kind.Schemes.Select(scheme => (scheme, kind)))];

    public IReadOnlyList<ISourceKind> All => kinds;

    public ISourceKind this[string scheme] => Find(scheme).Kind;

    public SourceAddress ParseAddress(string text)
    {
        var url = TranslateAlias(text.Trim());
        var schemeLength = url.IndexOf(SchemeSeparator, StringComparison.Ordinal);
        if (schemeLength is < 1 or > MaxSchemeLength
            || url.Length > SourceAddress.MaxLength
            || url.AsSpan().ContainsAny(Characters.Control))
        {
            throw TransferException.BadUrl(
                "Give a whole URL such as https://host/a.jpg, s3://bucket/a.jpg or file:///mnt/a.jpg, "
                + $"of at most {SourceAddress.MaxLength} characters on one line.");
        }

        var (scheme, kind) = Find(url.AsSpan(0, schemeLength));
        return kind.ParseAddress(scheme, url);
    }

    /// <exception cref="FormatException">The text is no prefix.</exception>
    public SourcePrefix ParsePrefix(string text)
    {
        foreach (var (scheme, kind) in _schemes)
        {
            if (kind.AllowsAnyHost && Ascii.EqualsIgnoreCase(TranslateAlias(text), scheme + SchemeSeparator))
            {
                return new SourcePrefix(scheme, Root: null);
            }
        }

        var root = ParseRoot(text);
        this[root.Scheme].ValidatePrefix(root);
        if (root.IsAmbiguous || text.AsSpan().ContainsAny('?', '*'))
        {
            throw new FormatException("A prefix has no query, no '*' and no dot segments. It allows everything below its path.");
        }

        return new SourcePrefix(root.Scheme, root with { Path = root.Path.TrimEnd('/') });
    }

    private string TranslateAlias(string text)
    {
        foreach (var (_, kind) in _schemes)
        {
            if (kind.TranslateAlias(text) is { } url)
            {
                return url;
            }
        }

        return text;
    }

    private SourceAddress ParseRoot(string text)
    {
        try
        {
            return ParseAddress(text);
        }
        catch (TransferException malformed)
        {
            throw new FormatException(malformed.Message);
        }
    }

    private (string Scheme, ISourceKind Kind) Find(ReadOnlySpan<char> scheme)
    {
        foreach (var known in _schemes)
        {
            if (Ascii.EqualsIgnoreCase(scheme, known.Scheme))
            {
                return known;
            }
        }

        var names = Array.ConvertAll(_schemes, known => known.Scheme);
        throw TransferException.BadUrl($"Its scheme must be {string.Join(", ", names[..^1])} or {names[^1]}.");
    }
}

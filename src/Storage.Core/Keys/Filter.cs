namespace Storage.Core.Keys;

internal enum FilterKind
{
    Lower,
    Slug,
    Token,
    Default,
    Optional,
    Trim,
    Sha256,
    Url,
    UrlPath,
    From,
}

/// <summary>One <c>|filter</c> of a placeholder.</summary>
internal readonly record struct Filter(FilterKind Kind, string Argument = "", int Digits = 0);

namespace Storage.Core.S3;

/// <summary>Narrows a listing.</summary>
public readonly record struct ListOptions
{
    /// <summary>Only keys that start with this.</summary>
    public string? Prefix { get; init; }

    /// <summary>Usually <c>/</c>. Keys that have it after the prefix are listed once, as a folder.</summary>
    public string? Delimiter { get; init; }

    /// <summary>Only keys that sort after this one.</summary>
    public string? StartAfter { get; init; }

    /// <summary>The most entries that one request fetches, up to the default of 1,000.</summary>
    public int? PageSize { get; init; }
}

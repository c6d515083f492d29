namespace Storage.Core.Keys;

/// <summary>One compiled <c>{value:format|filter}</c>.</summary>
internal sealed class Placeholder
{
    public required string Text { get; init; }

    public required ValueSource Source { get; init; }

    /// <summary>Its position among the template's placeholders.</summary>
    public required int Position { get; init; }

    /// <summary>For a JSON field, its position among the fields that the template reads from the same document.</summary>
    public int FieldIndex { get; init; }

    public IndirectField? IndirectField { get; init; }

    /// <summary>The name of an attribute or of a query's parameter.</summary>
    public string Name { get; init; } = "";

    public DateFormat? DateFormat { get; init; }

    /// <summary>The .NET format in which <c>|from</c> reads the date.</summary>
    public string? FromFormat { get; init; }

    /// <summary>The unit in which <c>|from</c> reads the time since 1970.</summary>
    public decimal? FromTicksPerUnit { get; init; }

    public required Filter[] Filters { get; init; }

    /// <summary>Whether a filter stands in for an absent value, which the date 0001-01-01 then counts as.</summary>
    public required bool HasFallback { get; init; }

    /// <summary>Whether the value comes from a file's address or name.</summary>
    public bool ReadsPath => ReadsUrl || Source
        is ValueSource.Path or ValueSource.Name or ValueSource.Stem or ValueSource.Extension or ValueSource.Relative
        or ValueSource.Host or ValueSource.Served;

    /// <summary>Whether finding the value can take a reading of the whole message.</summary>
    public bool ReadsMessage => Source is ValueSource.Field or ValueSource.Envelope or ValueSource.Body;

    public bool ReadsUrl => Source is ValueSource.Url or ValueSource.Query;

    public bool IsHashed => Filters.Any(filter => filter.Kind == FilterKind.Sha256);

    /// <summary>Whether an absent value drops the whole segment.</summary>
    public bool IsOptional => Filters.Any(filter => filter.Kind == FilterKind.Optional);
}

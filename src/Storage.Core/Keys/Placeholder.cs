namespace Storage.Core.Keys;

/// <summary>One compiled <c>{value:format|filter}</c>.</summary>
internal sealed class Placeholder
{
    public required string Text { get; init; }

    public required ValueSource Source { get; init; }

    /// <summary>For a JSON field, its position among the template's fields.</summary>
    public int FieldIndex { get; init; }

    public string AttributeName { get; init; } = "";

    public DateFormat? DateFormat { get; init; }

    public required Filter[] Filters { get; init; }

    /// <summary>Whether a filter stands in for an absent value, which the date 0001-01-01 then counts as.</summary>
    public required bool HasFallback { get; init; }

    /// <summary>Whether the value is cut from a file's path.</summary>
    public bool ReadsPath =>
        Source is ValueSource.Path or ValueSource.Name or ValueSource.Stem or ValueSource.Extension or ValueSource.Relative;

    /// <summary>Whether an absent value drops the whole segment.</summary>
    public bool IsOptional => Filters.Any(filter => filter.Kind == FilterKind.Optional);
}

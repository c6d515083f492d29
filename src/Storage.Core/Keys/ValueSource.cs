namespace Storage.Core.Keys;

/// <summary>Where a placeholder gets its value.</summary>
internal enum ValueSource
{
    Field,
    Id,
    Sent,
    Attribute,
    Path,
    Name,
    Stem,
    Extension,
    Relative,
    Body,
    Envelope,
    Url,
    Host,
    Query,
    Served,
    Item,
    Index,
}

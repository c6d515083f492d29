namespace Storage.Core.Keys;

/// <summary>Why a template could not be rendered.</summary>
public enum TemplateProblem
{
    /// <summary>Nothing went wrong.</summary>
    None,

    /// <summary>The input is not JSON, or is nested more than 64 levels deep.</summary>
    InvalidJson,

    /// <summary>A value is missing or null, and its placeholder has no filter for that.</summary>
    MissingValue,

    /// <summary>A field holds an object or an array.</summary>
    NotAValue,

    /// <summary>A value with a date format is no date.</summary>
    NotADate,

    /// <summary>A value is not valid Unicode, or the key holds a control character.</summary>
    InvalidCharacter,

    /// <summary>The key has an empty, <c>.</c> or <c>..</c> segment.</summary>
    InvalidSegment,

    /// <summary>The key is over 1,024 UTF-8 bytes, or does not fit the destination.</summary>
    TooLong,
}

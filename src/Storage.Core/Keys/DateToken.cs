namespace Storage.Core.Keys;

internal enum DateTokenKind
{
    /// <summary>Punctuation, quoted text, and letters that .NET copies.</summary>
    Literal,

    /// <summary>A word and the <c>=</c> after it.</summary>
    Label,

    /// <summary>A run of one letter that .NET replaces, or that would be replaced in another language.</summary>
    Specifier,

    /// <summary>A word of which .NET would replace some letters.</summary>
    Word,
}

/// <summary>One piece of a date format.</summary>
internal readonly record struct DateToken(DateTokenKind Kind, string Text);

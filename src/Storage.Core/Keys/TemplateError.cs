namespace Storage.Core.Keys;

/// <summary>A failed rendering. <see cref="ToString"/> gives its cause and remedy, and never a value from the input.</summary>
/// <param name="Problem">What went wrong.</param>
/// <param name="Placeholder">The placeholder at fault as it was written, or null if the result as a whole is.</param>
public readonly record struct TemplateError(TemplateProblem Problem, string? Placeholder = null)
{
    /// <inheritdoc/>
    public override string ToString() => Problem switch
    {
        TemplateProblem.None => "No problem.",
        TemplateProblem.InvalidJson =>
            $"The message is not valid JSON, or is nested more than {JsonFieldReader.MaxDepth} levels deep.",
        TemplateProblem.MissingValue when IsCutFromPath(Placeholder) =>
            $"The source's path gives no value for {Placeholder}. Send a URL that has one, or add |default:x or |optional.",
        TemplateProblem.MissingValue => $"The message has no value for {Placeholder}. Send one, or add |default:x or |optional.",
        TemplateProblem.NotAValue => $"{Placeholder} is an object or an array. Name a string, number or boolean inside it.",
        TemplateProblem.NotADate => $"{Placeholder} is not a date. Send ISO 8601, or epoch seconds or milliseconds.",
        TemplateProblem.InvalidCharacter when Placeholder is not null => $"{Placeholder} is not valid Unicode text.",
        TemplateProblem.InvalidCharacter =>
            "The key holds a control character or invalid Unicode. Clean the value with |slug or |token.",
        TemplateProblem.InvalidSegment =>
            "The key has an empty, '.' or '..' segment. Clean the value with |slug, |token or |default:x.",
        _ => $"The result is too long; a key may have {KeyTemplate.MaxKeyLength} UTF-8 bytes. Use shorter values.",
    };

    /// <summary>Whether it starts like <c>{$name}</c>, <c>{$path}</c>, <c>{$ext}</c>, <c>{$relative}</c> or <c>{$stem}</c>.</summary>
    private static bool IsCutFromPath(ReadOnlySpan<char> placeholder) =>
        placeholder.StartsWith("{$n")
        || placeholder.StartsWith("{$p")
        || placeholder.StartsWith("{$e")
        || placeholder.StartsWith("{$r")
        || placeholder.StartsWith("{$st");
}

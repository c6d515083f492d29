namespace Storage.Core.Keys;

/// <summary>A failed rendering. <see cref="ToString"/> gives its cause and remedy, and never a value from the input.</summary>
/// <param name="Problem">What went wrong.</param>
/// <param name="Placeholder">The placeholder at fault as it was written, or null if the result as a whole is.</param>
public readonly record struct TemplateError(TemplateProblem Problem, string? Placeholder = null)
{
    private static readonly char[] NameEnds = ['.', '[', ':', '|', '}'];

    /// <inheritdoc/>
    public override string ToString() => Problem switch
    {
        TemplateProblem.None => "No problem.",
        TemplateProblem.InvalidJson =>
            $"The message is not valid JSON, or is nested more than {JsonFieldReader.MaxDepth} levels deep.",
        TemplateProblem.MissingValue => ExplainMissingValue(),
        TemplateProblem.NotAValue => $"{Placeholder} is an object or an array. Name a string, number or boolean inside it.",
        TemplateProblem.NotADate when Placeholder?.Contains("from:", StringComparison.OrdinalIgnoreCase) == true =>
            $"{Placeholder} is not a date in the form that |from names. Correct the value, or that form.",
        TemplateProblem.NotADate =>
            $"{Placeholder} is not a date, or could be more than one. Send ISO 8601, or name its form, as in |from:dd/MM/yyyy.",
        TemplateProblem.InvalidCharacter when Placeholder is not null => $"{Placeholder} is not valid Unicode text.",
        TemplateProblem.InvalidCharacter =>
            "The key holds a control character or invalid Unicode. Correct the value, or encode it with |url.",
        TemplateProblem.InvalidSegment =>
            "The key has an empty, '.' or '..' segment. Correct the value, or encode one that holds slashes with |url.",
        _ => $"The result is too long; a key may have {KeyTemplate.MaxKeyLength} UTF-8 bytes. Use shorter values, or |sha256.",
    };

    private string ExplainMissingValue()
    {
        // A fallback for the only value that tells two objects apart would make one replace the other.
        const string Fallback = "If the rest of the template tells objects apart, add |default:x or |optional.";
        var name = Placeholder?.TrimStart('{').Split(NameEnds, 2)[0].Trim();
        return name?.ToLowerInvariant() switch
        {
            "$path" or "$name" or "$stem" or "$ext" or "$relative" =>
                $"The source's path gives no value for {Placeholder}. Send a URL that has one. {Fallback}",
            "$url" or "$host" or "$query" => $"The source's URL gives no value for {Placeholder}. Send a URL that has one. {Fallback}",
            "$item" or "$index" => $"The list's item has no value for {Placeholder}. Send one. {Fallback}",
            "$served" => $"The source gave no file name for {Placeholder}. Name the object by a field, or by a hash of $url.",
            "$envelope" => $"The message has no envelope with a value for {Placeholder}. SNS's raw delivery sends none. {Fallback}",
            _ => $"The message has no value for {Placeholder}. Send one. {Fallback}",
        };
    }
}

using System.Globalization;
using System.Text.Json;
using Storage.Core.Buffers;

namespace Storage.Core.Keys;

/// <summary>Appends one placeholder: fetches its value, formats it as a date, and runs its filters from left to right.</summary>
internal static class PlaceholderWriter
{
    public static TemplateProblem Append(
        ref TextBuilder text, Placeholder placeholder, scoped in TemplateInput input, scoped ReadOnlySpan<JsonField> fields, out bool dropsSegment)
    {
        dropsSegment = false;
        var start = text.Length;
        var problem = placeholder.Source switch
        {
            ValueSource.Field => AppendField(ref text, fields[placeholder.FieldIndex], input.Json),
            ValueSource.Sent => AppendDate(ref text, input.Sent.UtcDateTime, placeholder.DateFormat!),
            _ => AppendBuiltIn(ref text, placeholder, input),
        };
        if (problem == TemplateProblem.None && placeholder.Source != ValueSource.Sent)
        {
            problem = ReadAsDate(ref text, start, placeholder);
        }

        if (problem is not (TemplateProblem.None or TemplateProblem.MissingValue))
        {
            return problem;
        }

        foreach (var filter in placeholder.Filters)
        {
            var isEmpty = text.Length == start;
            switch (filter.Kind)
            {
                case FilterKind.Lower:
                    TextFilters.Lower(text.Text[start..]);
                    break;
                case FilterKind.Slug:
                    TextFilters.Slug(ref text, start);
                    break;
                case FilterKind.Token:
                    TextFilters.Token(ref text, start);
                    problem = TemplateProblem.None;
                    break;
                case FilterKind.Default when isEmpty:
                    text.Append(filter.Argument);
                    problem = TemplateProblem.None;
                    break;
                case FilterKind.Optional when isEmpty:
                    dropsSegment = true;
                    return TemplateProblem.None;
            }
        }

        return problem;
    }

    private static TemplateProblem AppendField(ref TextBuilder text, JsonField field, scoped ReadOnlySpan<byte> json) => field.Type switch
    {
        JsonTokenType.None or JsonTokenType.Null => TemplateProblem.MissingValue,
        JsonTokenType.StartObject or JsonTokenType.StartArray => TemplateProblem.NotAValue,
        _ => field.TryAppendTo(ref text, json) ? TemplateProblem.None : TemplateProblem.InvalidCharacter,
    };

    private static TemplateProblem AppendBuiltIn(ref TextBuilder text, Placeholder placeholder, scoped in TemplateInput input)
    {
        var name = input.Path[(input.Path.LastIndexOf('/') + 1)..];

        // A leading dot, as in ".profile", starts no extension.
        var dot = name.LastIndexOf('.') is > 0 and var last ? last : name.Length;
        var value = placeholder.Source switch
        {
            ValueSource.Id => input.Id,
            ValueSource.Attribute => FindAttribute(input.Attributes, placeholder.AttributeName),
            ValueSource.Path => input.Path,
            ValueSource.Stem => name[..dot],
            ValueSource.Extension => name[Math.Min(dot + 1, name.Length)..],
            ValueSource.Relative when !input.RelativePath.IsEmpty => input.RelativePath,
            _ => name,
        };
        text.Append(value);
        return value.IsEmpty ? TemplateProblem.MissingValue : TemplateProblem.None;
    }

    private static string? FindAttribute(ReadOnlySpan<KeyValuePair<string, string>> attributes, string name)
    {
        string? inOtherCase = null;
        foreach (var (key, value) in attributes)
        {
            if (key == name)
            {
                return value;
            }

            inOtherCase ??= key.Equals(name, StringComparison.OrdinalIgnoreCase) ? value : null;
        }

        return inOtherCase;
    }

    private static TemplateProblem ReadAsDate(ref TextBuilder text, int start, Placeholder placeholder)
    {
        ReadOnlySpan<char> value = text.Text[start..];
        if (placeholder.DateFormat is null)
        {
            if (placeholder.HasFallback && value.StartsWith("0001-01-01") && TemplateDates.TryParse(value, out _))
            {
                text.Length = start;
            }

            return TemplateProblem.None;
        }

        var date = DateTime.MinValue;
        if (!value.IsEmpty && !TemplateDates.TryParse(value, out date))
        {
            return TemplateProblem.NotADate;
        }

        text.Length = start;
        return AppendDate(ref text, date, placeholder.DateFormat);
    }

    private static TemplateProblem AppendDate(ref TextBuilder text, DateTime utc, string format)
    {
        if (utc.Date == DateTime.MinValue)
        {
            return TemplateProblem.MissingValue;
        }

        utc.TryFormat(text.Reserve(TemplateDates.MaxFormattedLength), out var written, format, CultureInfo.InvariantCulture);
        text.Length += written;
        return TemplateProblem.None;
    }
}

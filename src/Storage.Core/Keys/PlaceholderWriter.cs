using System.Buffers;
using System.Globalization;
using System.Text;
using System.Text.Json;
using System.Text.Unicode;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Appends one placeholder: fetches its value, formats it as a date, and runs its filters from left to right.</summary>
internal static class PlaceholderWriter
{
    public static TemplateProblem Append(
        ref TextBuilder text,
        Placeholder placeholder,
        scoped in TemplateInput input,
        JsonField field,
        out bool dropsSegment,
        out bool isUnread)
    {
        dropsSegment = false;
        isUnread = false;
        var start = text.Length;
        var isFound = true;
        var problem = placeholder.Source switch
        {
            ValueSource.Field => AppendField(ref text, placeholder, field, input.Json, out isFound),
            ValueSource.Envelope => AppendField(ref text, placeholder, field, input.Envelope, out _),
            ValueSource.Item => AppendField(ref text, placeholder, field, input.Item, out _),
            ValueSource.Index => AppendIndex(ref text, input.Index),
            ValueSource.Body => AppendUtf8(ref text, input.Json[Ascii.Trim(input.Json)]),
            ValueSource.Url => AppendText(ref text, input.Url),
            ValueSource.Host => AppendText(ref text, input.Host),
            ValueSource.Query => UrlQuery.AppendParameter(ref text, input.Url, placeholder.Name),
            ValueSource.Served => AppendText(ref text, input.ServedName),
            ValueSource.Sent => AppendDate(ref text, input.Sent.UtcDateTime, placeholder.DateFormat!),
            ValueSource.Id => AppendText(ref text, input.Id),
            ValueSource.Attribute => AppendAttribute(ref text, input, placeholder.Name),
            _ => AppendText(ref text, CutFromPath(placeholder.Source, input.Path, input.RelativePath)),
        };

        // The value may lie in the unread rest, so a fallback could give the wrong key.
        if (input.JsonIsPartial && (!isFound || placeholder.Source == ValueSource.Body))
        {
            isUnread = true;
            return TemplateProblem.MissingValue;
        }

        var mayBeDate = placeholder.DateFormat is not null || placeholder.HasFallback;
        if (problem == TemplateProblem.None && mayBeDate && placeholder.Source != ValueSource.Sent)
        {
            problem = RewriteAsDate(ref text, start, placeholder);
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
                case FilterKind.Trim:
                    TextFilters.Trim(ref text, start);
                    break;
                case FilterKind.Sha256 or FilterKind.Url or FilterKind.UrlPath when !isEmpty:
                    if (!EncodingFilters.TryApply(ref text, start, filter))
                    {
                        return TemplateProblem.InvalidCharacter;
                    }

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

    private static TemplateProblem AppendField(
        ref TextBuilder text,
        Placeholder placeholder,
        JsonField field,
        scoped ReadOnlySpan<byte> json,
        out bool isFound)
    {
        if (field.MayBeIndirect)
        {
            isFound = placeholder.IndirectField!.TryAppend(ref text, json, out var problem);
            return problem;
        }

        isFound = field.Type != JsonTokenType.None;
        return field.AppendValue(ref text, json);
    }

    private static TemplateProblem AppendAttribute(ref TextBuilder text, scoped in TemplateInput input, string name) =>
        AttributeLookup.Find(input.Attributes, name) is { } value
            ? AppendText(ref text, value)
            : AppendUtf8(ref text, AttributeLookup.Find(input.Utf8Attributes, name).Span);

    private static TemplateProblem AppendIndex(ref TextBuilder text, int? index)
    {
        const int MaxDigits = 11;
        if (index is null)
        {
            return TemplateProblem.MissingValue;
        }

        index.Value.TryFormat(text.Reserve(MaxDigits), out var written, provider: CultureInfo.InvariantCulture);
        text.Length += written;
        return TemplateProblem.None;
    }

    private static TemplateProblem AppendUtf8(ref TextBuilder text, scoped ReadOnlySpan<byte> value)
    {
        var status = Utf8.ToUtf16(value, text.Reserve(value.Length), out _, out var written, replaceInvalidSequences: false);
        if (status != OperationStatus.Done)
        {
            return TemplateProblem.InvalidCharacter;
        }

        text.Length += written;
        return value.IsEmpty ? TemplateProblem.MissingValue : TemplateProblem.None;
    }

    private static TemplateProblem AppendText(ref TextBuilder text, scoped ReadOnlySpan<char> value)
    {
        text.Append(value);
        return value.IsEmpty ? TemplateProblem.MissingValue : TemplateProblem.None;
    }

    private static ReadOnlySpan<char> CutFromPath(ValueSource source, ReadOnlySpan<char> path, ReadOnlySpan<char> relativePath)
    {
        var name = path[(path.LastIndexOf('/') + 1)..];

        // A leading dot, as in ".profile", starts no extension.
        var lastDot = name.LastIndexOf('.');
        var stemLength = lastDot > 0 ? lastDot : name.Length;
        return source switch
        {
            ValueSource.Path => path,
            ValueSource.Stem => name[..stemLength],
            ValueSource.Extension => name[Math.Min(stemLength + 1, name.Length)..],
            ValueSource.Relative when !relativePath.IsEmpty => relativePath,
            _ => name,
        };
    }

    /// <summary>Replaces the value at <paramref name="start"/> with its formatted date, or removes it if it is an unset date.</summary>
    private static TemplateProblem RewriteAsDate(ref TextBuilder text, int start, Placeholder placeholder)
    {
        ReadOnlySpan<char> value = text.Text[start..];
        if (placeholder.DateFormat is null)
        {
            if (value.StartsWith("0001-01-01") && TemplateDates.TryParse(value, out _))
            {
                text.Length = start;
            }

            return TemplateProblem.None;
        }

        var date = DateTime.MinValue;
        if (!value.IsEmpty && !TemplateDates.TryParse(value, placeholder, out date))
        {
            return TemplateProblem.NotADate;
        }

        text.Length = start;
        return AppendDate(ref text, date, placeholder.DateFormat);
    }

    private static TemplateProblem AppendDate(ref TextBuilder text, DateTime utc, DateFormat format)
    {
        // 0001-01-01 is how .NET producers write an unset date.
        if (utc.Ticks < TimeSpan.TicksPerDay)
        {
            return TemplateProblem.MissingValue;
        }

        format.Append(ref text, utc);
        return TemplateProblem.None;
    }
}

using System.Globalization;
using System.Text;

namespace Storage.Core.Keys;

/// <summary>Turns a template's text into path segments, each a list of literals and placeholders.</summary>
internal sealed class TemplateParser
{
    private const string AttributePrefix = "$attr.";
    private const string DefaultSentFormat = "yyyy-MM-ddTHH:mm:ssZ";

    private readonly List<TemplatePart> _parts = [];
    private readonly StringBuilder _literal = new();

    public TemplateParser(string template)
    {
        var at = 0;
        while (at < template.Length)
        {
            at += ParseNext(template, at);
        }

        EndSegment();
    }

    public List<TemplatePart[]> Segments { get; } = [];

    public List<FieldStep[]> Fields { get; } = [];

    /// <summary>Takes the character, escaped brace or placeholder at a position, and returns its length.</summary>
    private int ParseNext(string template, int at)
    {
        var rest = template.AsSpan(at);
        if (rest.StartsWith("{{") || rest.StartsWith("}}"))
        {
            _literal.Append(rest[0]);
            return 2;
        }

        switch (rest[0])
        {
            case '{':
                var end = template.IndexOfAny(['{', '}'], at + 1);
                if (end < 0 || template[end] == '{')
                {
                    throw new FormatException($"The '{{' at position {at + 1} is never closed. Write '{{{{' for a literal brace.");
                }

                var placeholder = template[at..(end + 1)];
                EndLiteral();
                _parts.Add(new TemplatePart(null, ParsePlaceholder(placeholder)));
                return placeholder.Length;
            case '}':
                throw new FormatException($"The '}}' at position {at + 1} closes nothing. Write '}}}}' for a literal brace.");
            case '/':
                EndSegment();
                return 1;
            default:
                _literal.Append(rest[0]);
                return 1;
        }
    }

    private void EndLiteral()
    {
        if (_literal.Length > 0)
        {
            _parts.Add(new TemplatePart(_literal.ToString(), null));
            _literal.Clear();
        }
    }

    private void EndSegment()
    {
        EndLiteral();
        Segments.Add([.. _parts]);
        _parts.Clear();
    }

    private Placeholder ParsePlaceholder(string text)
    {
        var pieces = text[1..^1].Split('|', StringSplitOptions.TrimEntries);
        var head = pieces[0].Split(':', 2, StringSplitOptions.TrimEntries);
        var name = head[0];
        var source = ParseSource(name, text);
        if (source == ValueSource.Field)
        {
            Fields.Add(ParseField(name, text));
        }

        var filters = pieces[1..].Select(filter => ParseFilter(filter, text)).ToArray();
        return new Placeholder
        {
            Text = text,
            Source = source,
            FieldIndex = Fields.Count - 1,
            AttributeName = source == ValueSource.Attribute ? name[AttributePrefix.Length..] : "",
            DateFormat = head.Length > 1 ? ParseDateFormat(head[1], text) : DefaultDateFormat(source),
            Filters = filters,
            HasFallback = filters.Any(filter => filter.Kind is FilterKind.Default or FilterKind.Optional),
        };
    }

    private static ValueSource ParseSource(string name, string text) => name.ToLowerInvariant() switch
    {
        "$id" => ValueSource.Id,
        "$sent" => ValueSource.Sent,
        "$path" => ValueSource.Path,
        "$name" => ValueSource.Name,
        "$stem" => ValueSource.Stem,
        "$ext" => ValueSource.Extension,
        "$relative" => ValueSource.Relative,
        _ when IsAttribute(name) => ValueSource.Attribute,
        _ when name.StartsWith('$') => throw new FormatException(
            $"{text} is unknown. The built-in values are $id, $sent, $attr.Name, $path, $name, $stem, $ext and $relative."),
        _ => ValueSource.Field,
    };

    private static bool IsAttribute(string name) =>
        name.Length > AttributePrefix.Length && name.StartsWith(AttributePrefix, StringComparison.OrdinalIgnoreCase);

    private FieldStep[] ParseField(string name, string text)
    {
        if (!FieldPath.TryParse(name, out var steps))
        {
            throw new FormatException($"{text} does not name a field. Write it as {{a}}, {{a.b}} or {{a[0].b}}.");
        }

        if (Fields.Count == JsonFieldReader.MaxFields || steps.Length > JsonFieldReader.MaxSteps)
        {
            throw new FormatException(
                $"A template may read {JsonFieldReader.MaxFields} fields, each at most {JsonFieldReader.MaxSteps} levels deep.");
        }

        return steps;
    }

    private static Filter ParseFilter(string filter, string text)
    {
        var pieces = filter.Split(':', 2, StringSplitOptions.TrimEntries);
        return (pieces[0].ToLowerInvariant(), pieces.Length) switch
        {
            ("lower", 1) => new Filter(FilterKind.Lower),
            ("slug", 1) => new Filter(FilterKind.Slug),
            ("token", 1) => new Filter(FilterKind.Token),
            ("optional", 1) => new Filter(FilterKind.Optional),
            ("default", 2) => new Filter(FilterKind.Default, pieces[1]),
            _ => throw new FormatException(
                $"'{filter}' in {text} is not a filter. The filters are lower, slug, token, default:x and optional."),
        };
    }

    private static DateFormat? DefaultDateFormat(ValueSource source) => source == ValueSource.Sent ? new(DefaultSentFormat) : null;

    private static DateFormat ParseDateFormat(string format, string text)
    {
        if (!IsUsableDateFormat(format))
        {
            throw new FormatException($"'{format}' in {text} is not a date format. Build one from yyyy, MM, dd, HH, mm and ss.");
        }

        return new DateFormat(format);
    }

    private static bool IsUsableDateFormat(string format)
    {
        // .NET would copy these into the key as letters, and 'U' alone reads the machine's time zone.
        if (format.Length < 2 || format.Contains("YY", StringComparison.Ordinal) || format.Contains("DD", StringComparison.Ordinal))
        {
            return false;
        }

        try
        {
            return DateTime.UnixEpoch.ToString(format, CultureInfo.InvariantCulture).Length <= DateFormat.MaxLength / 2;
        }
        catch (FormatException)
        {
            return false;
        }
    }
}

using System.Text.Json;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>The template engine, without the rules for keys: it also renders URLs, metadata and tags.</summary>
internal sealed class TextTemplate
{
    private readonly TemplatePart[][] _segments;
    private readonly FieldStep[][] _fields;
    private readonly string _text;

    public TextTemplate(string text)
    {
        var parser = new TemplateParser(text);
        _text = text;
        _segments = [.. parser.Segments];
        _fields = [.. parser.Fields];
        Constant = Placeholders.Any() ? null : string.Join('/', _segments.Select(parts => string.Concat(parts.Select(part => part.Literal))));
    }

    /// <summary>The result, if the template has no placeholder.</summary>
    public string? Constant { get; }

    /// <summary>The whole segments of literal text that every result starts with, each with its slash.</summary>
    public string LiteralStart => string.Concat(_segments.SkipLast(1).TakeWhile(parts => parts is [{ Literal: not null }]).Select(parts => parts[0].Literal + "/"));

    public bool ReadsJson => _fields.Length > 0;

    public IReadOnlyList<TemplatePart[]> Segments => _segments;

    public IEnumerable<Placeholder> Placeholders => _segments.SelectMany(parts => parts).Select(part => part.Placeholder).OfType<Placeholder>();

    public TemplateError AppendTo(ref TextBuilder text, scoped in TemplateInput input)
    {
        if (!ReadsJson)
        {
            return AppendSegments(ref text, input, []);
        }

        var json = input.Json.StartsWith("\uFEFF"u8) ? input.Json[3..] : input.Json;
        Span<JsonField> fields = stackalloc JsonField[_fields.Length];
        if (!JsonFieldReader.TryRead(json, input.JsonIsPartial, _fields, fields))
        {
            return new TemplateError(TemplateProblem.InvalidJson);
        }

        return AppendSegments(ref text, input with { Json = json }, fields);
    }

    public override string ToString() => _text;

    private TemplateError AppendSegments(ref TextBuilder text, scoped in TemplateInput input, scoped ReadOnlySpan<JsonField> fields)
    {
        var isFirst = true;
        foreach (var parts in _segments)
        {
            var start = text.Length;
            if (!isFirst)
            {
                text.Append('/');
            }

            var error = AppendParts(ref text, parts, input, fields, out var isDropped);
            if (isDropped)
            {
                text.Length = start;
            }
            else if (error.Problem != TemplateProblem.None)
            {
                return error;
            }

            isFirst &= isDropped;
        }

        return default;
    }

    private static TemplateError AppendParts(
        ref TextBuilder text, TemplatePart[] parts, scoped in TemplateInput input, scoped ReadOnlySpan<JsonField> fields, out bool isDropped)
    {
        isDropped = false;
        TemplateError firstError = default;
        foreach (var (literal, placeholder) in parts)
        {
            if (placeholder is null)
            {
                text.Append(literal);
                continue;
            }

            // The field may lie in the unread rest, so a fallback could give the wrong key.
            if (input.JsonIsPartial && placeholder.Source == ValueSource.Field && fields[placeholder.FieldIndex].Type == JsonTokenType.None)
            {
                return new TemplateError(TemplateProblem.MissingValue, placeholder.Text);
            }

            // An error does not end the loop: a later |optional may still drop the segment, and the error with it.
            var problem = PlaceholderWriter.Append(ref text, placeholder, input, fields, out isDropped);
            if (isDropped)
            {
                break;
            }

            if (problem != TemplateProblem.None && firstError == default)
            {
                firstError = new TemplateError(problem, placeholder.Text);
            }
        }

        return firstError;
    }
}

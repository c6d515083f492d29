using System.Diagnostics.CodeAnalysis;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>A compiled template without the rules for keys, for URLs, metadata and tags. Safe to share between threads.</summary>
[Experimental(Experiments.DiagnosticId)]
public sealed class TextTemplate
{
    private readonly TemplatePart[][] _segments;
    private readonly FieldStep[][] _fields;
    private readonly FieldStep[][] _envelopeFields;
    private readonly string _text;

    /// <summary>Compiles a template.</summary>
    /// <param name="text">Literal text and placeholders.</param>
    /// <exception cref="FormatException">The template is malformed.</exception>
    public TextTemplate(string text)
    {
        ArgumentNullException.ThrowIfNull(text);
        var parser = new TemplateParser(text);
        _text = text;
        _segments = [.. parser.Segments];
        _fields = [.. parser.Fields];
        _envelopeFields = [.. parser.EnvelopeFields];
        ReadsUrl = Placeholders.Any(placeholder => placeholder.ReadsUrl);
        ReadsServedName = Placeholders.Any(placeholder => placeholder.Source == ValueSource.Served);
        ShowsQuery = Placeholders.Any(placeholder => placeholder.ReadsUrl && !placeholder.IsHashed);
        Constant = Placeholders.Any() ? null : WithPlaceholdersAs("");
    }

    /// <summary>The result, if the template has no placeholder.</summary>
    public string? Constant { get; }

    /// <summary>The whole segments of literal text that every result starts with, each with its slash.</summary>
    public string LiteralStart => string.Concat(_segments.SkipLast(1).TakeWhile(IsLiteral).Select(parts => parts[0].Literal + "/"));

    /// <summary>Whether a placeholder reads a field of <see cref="TemplateInput.Json"/>. <c>{$body}</c> reads none.</summary>
    public bool ReadsJson => _fields.Length > 0;

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.Envelope"/>.</summary>
    public bool ReadsEnvelope => _envelopeFields.Length > 0;

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.Url"/>.</summary>
    public bool ReadsUrl { get; }

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.ServedName"/>.</summary>
    public bool ReadsServedName { get; }

    /// <summary>Whether the result may hold some of a URL's query, unhashed, and so must not be logged.</summary>
    public bool ShowsQuery { get; }

    /// <summary>The first placeholder that comes from a file's address or name, as it was written. Null if there is none.</summary>
    public string? FirstPathPlaceholder => Placeholders.FirstOrDefault(placeholder => placeholder.ReadsPath)?.Text;

    /// <summary>Whether the result holds a file's whole path, unfiltered, and nothing else that differs between files.</summary>
    public bool IsUniquePerPath
    {
        get
        {
            var fromPath = Placeholders.Where(placeholder => placeholder.ReadsPath).ToList();
            if (fromPath.Count != 1)
            {
                return false;
            }

            var path = fromPath[0];
            var isWholePath = path.Source is ValueSource.Path or ValueSource.Relative;
            var isUnchanged = path.Filters.Length == 0 && path.DateFormat is null;
            return isWholePath && isUnchanged && !_segments.Any(MayDropOtherParts);
        }
    }

    private IEnumerable<Placeholder> Placeholders =>
        _segments.SelectMany(parts => parts).Select(part => part.Placeholder).OfType<Placeholder>();

    /// <summary>Renders the template. One without a placeholder gives <see cref="Constant"/>, and allocates nothing.</summary>
    /// <param name="input">The values to read.</param>
    /// <param name="text">The result, or null.</param>
    /// <param name="error">Why there is no result.</param>
    /// <returns>Whether the input gives a result.</returns>
    public bool TryRender(in TemplateInput input, [NotNullWhen(true)] out string? text, out TemplateError error)
    {
        if (Constant is not null)
        {
            text = Constant;
            error = default;
            return true;
        }

        var builder = new TextBuilder(stackalloc char[512]);
        error = AppendTo(ref builder, input);
        text = error.Problem == TemplateProblem.None ? builder.ToString() : null;
        builder.Dispose();
        return text is not null;
    }

    /// <summary>Finds the first placeholder that by itself gives only white space. One that fails to render is not empty.</summary>
    /// <param name="input">The values to read.</param>
    /// <returns>The placeholder as it was written, or null.</returns>
    /// <remarks>This compiles each placeholder anew, so keep it off hot paths.</remarks>
    public string? FindEmptyPlaceholder(in TemplateInput input)
    {
        foreach (var placeholder in Placeholders)
        {
            var alone = new TextTemplate(placeholder.Text);
            if (alone.TryRender(input, out var text, out _) && string.IsNullOrWhiteSpace(text))
            {
                return placeholder.Text;
            }
        }

        return null;
    }

    /// <summary>Lists its placeholders.</summary>
    /// <returns>Each as it was written.</returns>
    public IReadOnlyList<string> ListPlaceholders() => [.. Placeholders.Select(placeholder => placeholder.Text)];

    /// <summary>The template as it was written.</summary>
    /// <returns>Its text.</returns>
    public override string ToString() => _text;

    /// <summary>The literal text, with <paramref name="standIn"/> in place of each placeholder.</summary>
    internal string WithPlaceholdersAs(string standIn) =>
        string.Join('/', _segments.Select(parts => string.Concat(parts.Select(part => part.Literal ?? standIn))));

    internal TemplateError AppendTo(ref TextBuilder text, scoped in TemplateInput input)
    {
        var json = WithoutByteOrderMark(input.Json);
        Span<JsonField> fields = stackalloc JsonField[_fields.Length + _envelopeFields.Length];
        if (ReadsJson && !JsonFieldReader.TryRead(json, input.JsonIsPartial, _fields, fields))
        {
            return new TemplateError(TemplateProblem.InvalidJson);
        }

        var envelope = WithoutByteOrderMark(input.Envelope);
        var hasEnvelopeToRead = ReadsEnvelope && !envelope.IsEmpty;
        if (hasEnvelopeToRead && !JsonFieldReader.TryRead(envelope, isPartial: false, _envelopeFields, fields[_fields.Length..]))
        {
            return new TemplateError(TemplateProblem.InvalidJson);
        }

        return AppendSegments(ref text, input with { Json = json, Envelope = envelope }, fields);
    }

    private static ReadOnlySpan<byte> WithoutByteOrderMark(ReadOnlySpan<byte> text)
    {
        var mark = "\uFEFF"u8;
        return text.StartsWith(mark) ? text[mark.Length..] : text;
    }

    private static bool IsLiteral(TemplatePart[] segment) => segment.Length == 1 && segment[0].Literal is not null;

    private static bool MayDropOtherParts(TemplatePart[] segment) =>
        segment.Length > 1 && segment.Any(part => part.Placeholder is { IsOptional: true });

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
                continue;
            }

            if (error.Problem != TemplateProblem.None)
            {
                return error;
            }

            isFirst = false;
        }

        return default;
    }

    private TemplateError AppendParts(
        ref TextBuilder text,
        TemplatePart[] parts,
        scoped in TemplateInput input,
        scoped ReadOnlySpan<JsonField> fields,
        out bool isDropped)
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

            var field = placeholder.Source switch
            {
                ValueSource.Field => fields[placeholder.FieldIndex],
                ValueSource.Envelope => fields[_fields.Length + placeholder.FieldIndex],
                _ => default,
            };
            var problem = PlaceholderWriter.Append(ref text, placeholder, input, field, out isDropped, out var isUnread);
            if (isUnread)
            {
                return new TemplateError(problem, placeholder.Text);
            }

            if (isDropped)
            {
                break;
            }

            // An error does not end the loop: a later |optional may still drop the segment, and the error with it.
            if (problem != TemplateProblem.None && firstError == default)
            {
                firstError = new TemplateError(problem, placeholder.Text);
            }
        }

        return firstError;
    }
}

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
    private readonly FieldStep[][] _itemFields;
    private readonly Placeholder[] _placeholders;
    private readonly string _text;
    private readonly bool _readsMessage;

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
        _itemFields = [.. parser.ItemFields];
        _placeholders = [.. _segments.SelectMany(parts => parts).Select(part => part.Placeholder).OfType<Placeholder>()];
        _readsMessage = _placeholders.Any(placeholder => placeholder.ReadsMessage);
        ReadsItem = _placeholders.Any(placeholder => placeholder.Source is ValueSource.Item or ValueSource.Index);
        ReadsUrl = _placeholders.Any(placeholder => placeholder.ReadsUrl);
        ReadsServedName = _placeholders.Any(placeholder => placeholder.Source == ValueSource.Served);
        ShowsQuery = _placeholders.Any(placeholder => placeholder.ReadsUrl && !placeholder.IsHashed);
        Constant = _placeholders.Length > 0 ? null : WithPlaceholdersAs("");
    }

    /// <summary>The result, if the template has no placeholder.</summary>
    public string? Constant { get; }

    /// <summary>The whole segments of literal text that every result starts with, each with its slash.</summary>
    public string LiteralStart => string.Concat(_segments.SkipLast(1).TakeWhile(IsLiteral).Select(parts => parts[0].Literal + "/"));

    /// <summary>Whether a placeholder reads a field of <see cref="TemplateInput.Json"/>. <c>{$body}</c> reads none.</summary>
    public bool ReadsJson => _fields.Length > 0;

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.Envelope"/>.</summary>
    public bool ReadsEnvelope => _envelopeFields.Length > 0;

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.Item"/> or <see cref="TemplateInput.Index"/>.</summary>
    public bool ReadsItem { get; }

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.Url"/>.</summary>
    public bool ReadsUrl { get; }

    /// <summary>Whether a placeholder reads <see cref="TemplateInput.ServedName"/>.</summary>
    public bool ReadsServedName { get; }

    /// <summary>Whether the result may hold some of a URL's query, unhashed, and so must not be logged.</summary>
    public bool ShowsQuery { get; }

    /// <summary>The first placeholder that comes from a file's address or name, as it was written. Null if there is none.</summary>
    public string? FirstPathPlaceholder => _placeholders.FirstOrDefault(placeholder => placeholder.ReadsPath)?.Text;

    /// <summary>Whether the result holds a file's whole path, unfiltered, and nothing else that differs between files.</summary>
    public bool IsUniquePerPath
    {
        get
        {
            var fromPath = _placeholders.Where(placeholder => placeholder.ReadsPath).ToList();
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

    private int FieldCount => _fields.Length + _envelopeFields.Length + _itemFields.Length;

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

    /// <summary>Renders the template without allocating.</summary>
    /// <param name="input">The values to read.</param>
    /// <param name="destination">Receives the result.</param>
    /// <param name="length">The result's length, also if it is <see cref="TemplateProblem.TooLong"/> for the destination.</param>
    /// <param name="error">Why there is no result.</param>
    /// <returns>Whether the input gives a result, and it fits.</returns>
    public bool TryWrite(in TemplateInput input, Span<char> destination, out int length, out TemplateError error)
    {
        var builder = new TextBuilder(stackalloc char[512]);
        error = AppendTo(ref builder, input);
        length = builder.Length;
        if (error.Problem == TemplateProblem.None && !builder.Text.TryCopyTo(destination))
        {
            error = new TemplateError(TemplateProblem.TooLong);
        }

        builder.Dispose();
        return error.Problem == TemplateProblem.None;
    }

    /// <summary>Finds the first placeholder that by itself gives only white space. One that fails to render is not empty.</summary>
    /// <param name="input">The values to read.</param>
    /// <returns>The placeholder as it was written, or null.</returns>
    /// <remarks>This compiles each placeholder anew, so keep it off hot paths.</remarks>
    public string? FindEmptyPlaceholder(in TemplateInput input)
    {
        foreach (var placeholder in _placeholders)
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
    public IReadOnlyList<string> ListPlaceholders() => [.. _placeholders.Select(placeholder => placeholder.Text)];

    /// <summary>The template as it was written.</summary>
    /// <returns>Its text.</returns>
    public override string ToString() => _text;

    /// <summary>The literal text, with <paramref name="standIn"/> in place of each placeholder.</summary>
    internal string WithPlaceholdersAs(string standIn) =>
        string.Join('/', _segments.Select(parts => string.Concat(parts.Select(part => part.Literal ?? standIn))));

    internal TemplateError AppendTo(ref TextBuilder text, scoped in TemplateInput input)
    {
        var plain = input with { Json = WithoutByteOrderMark(input.Json), Envelope = WithoutByteOrderMark(input.Envelope) };
        var known = _readsMessage ? input.Memo?.GetValues(this, plain) : null;
        Span<JsonField> fields = stackalloc JsonField[FieldCount];
        var isReadable = (known is not null || TryFindMessageFields(plain, fields))
            && TryFindOptional(input.Item, _itemFields, fields[^_itemFields.Length..]);
        return isReadable ? AppendSegments(ref text, plain, fields, known) : new TemplateError(TemplateProblem.InvalidJson);
    }

    /// <summary>By position, what each placeholder that reads the message gives. Null if the message cannot be read.</summary>
    internal KnownValue[]? ReadMessageValues(scoped in TemplateInput input)
    {
        Span<JsonField> fields = stackalloc JsonField[FieldCount];
        if (!TryFindMessageFields(input, fields))
        {
            return null;
        }

        var values = new KnownValue[_placeholders.Length];
        var text = new TextBuilder(stackalloc char[256]);
        foreach (var placeholder in _placeholders)
        {
            if (placeholder.ReadsMessage)
            {
                text.Length = 0;
                var problem = PlaceholderWriter.Append(ref text, placeholder, input, FieldOf(placeholder, fields), out var drops, out var isUnread);
                values[placeholder.Position] = new KnownValue(text.ToString(), problem, drops, isUnread);
            }
        }

        text.Dispose();
        return values;
    }

    private static bool TryFindOptional(ReadOnlySpan<byte> json, FieldStep[][] paths, Span<JsonField> found) =>
        paths.Length == 0 || json.IsEmpty || JsonFieldReader.TryRead(json, isPartial: false, paths, found);

    private static ReadOnlySpan<byte> WithoutByteOrderMark(ReadOnlySpan<byte> text)
    {
        var mark = "\uFEFF"u8;
        return text.StartsWith(mark) ? text[mark.Length..] : text;
    }

    private static bool IsLiteral(TemplatePart[] segment) => segment.Length == 1 && segment[0].Literal is not null;

    private static bool MayDropOtherParts(TemplatePart[] segment) =>
        segment.Length > 1 && segment.Any(part => part.Placeholder is { IsOptional: true });

    private bool TryFindMessageFields(scoped in TemplateInput input, Span<JsonField> fields) =>
        (!ReadsJson || JsonFieldReader.TryRead(input.Json, input.JsonIsPartial, _fields, fields))
        && TryFindOptional(input.Envelope, _envelopeFields, fields[_fields.Length..]);

    private JsonField FieldOf(Placeholder placeholder, ReadOnlySpan<JsonField> fields) => placeholder.Source switch
    {
        ValueSource.Field => fields[placeholder.FieldIndex],
        ValueSource.Envelope => fields[_fields.Length + placeholder.FieldIndex],
        ValueSource.Item => fields[_fields.Length + _envelopeFields.Length + placeholder.FieldIndex],
        _ => default,
    };

    private TemplateError AppendSegments(
        ref TextBuilder text, scoped in TemplateInput input, scoped ReadOnlySpan<JsonField> fields, KnownValue[]? known)
    {
        var isFirst = true;
        foreach (var parts in _segments)
        {
            var start = text.Length;
            if (!isFirst)
            {
                text.Append('/');
            }

            var error = AppendParts(ref text, parts, input, fields, known, out var isDropped);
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
        KnownValue[]? known,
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

            var problem = known is not null && placeholder.ReadsMessage
                ? known[placeholder.Position].AppendTo(ref text, out isDropped, out var isUnread)
                : PlaceholderWriter.Append(ref text, placeholder, input, FieldOf(placeholder, fields), out isDropped, out isUnread);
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

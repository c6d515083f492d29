using System.Text;
using System.Text.Json;
using Storage.Common;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>A fixed set of fields, found in one pass as templates find theirs, and then read by position.</summary>
internal readonly ref struct JsonFields
{
    private readonly ReadOnlySpan<byte> _json;
    private readonly Span<JsonField> _found;

    public JsonFields(ReadOnlySpan<byte> json, FieldStep[][] paths, Span<JsonField> space, bool isPartial = false)
    {
        _json = json;
        _found = space;
        IsValid = JsonFieldReader.TryRead(json, isPartial, paths, space);
    }

    public bool IsValid { get; }

    public JsonField this[int field] => _found[field];

    public static FieldStep[][] Paths(params string[] paths) => [.. new TemplateParser(string.Concat(paths.Select(path => $"{{{path}}}"))).Fields];

    public bool IsText(int field) => _found[field].Type == JsonTokenType.String;

    /// <summary>A string's bytes as they stand, escapes included. Empty for anything else.</summary>
    public ReadOnlySpan<byte> Raw(int field) => IsText(field) ? _json.Slice(_found[field].Start + 1, _found[field].Length) : default;

    public bool Is(int field, ReadOnlySpan<byte> value) => Ascii.EqualsIgnoreCase(Raw(field), value);

    /// <summary>A string or a number as text, or null.</summary>
    public string? Text(int field)
    {
        if (_found[field].Type is not (JsonTokenType.String or JsonTokenType.Number))
        {
            return null;
        }

        var text = new TextBuilder(stackalloc char[256]);
        var value = _found[field].TryAppendTo(ref text, _json) ? text.ToString() : null;
        text.Dispose();
        return value ?? throw TransferException.BadMessage("The message's envelope holds text that is not valid Unicode.");
    }
}

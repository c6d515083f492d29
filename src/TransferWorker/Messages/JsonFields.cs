using System.Globalization;
using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>A fixed set of fields, found in one pass as templates find theirs, and then read by position.</summary>
internal readonly ref struct JsonFields
{
    private readonly ReadOnlySpan<byte> _json;
    private readonly Span<JsonField> _found;

    public JsonFields(ReadOnlySpan<byte> json, JsonFieldSet set, Span<JsonField> space, bool isPartial = false)
    {
        _json = json;
        _found = space;
        IsValid = set.TryRead(json, isPartial, space);
    }

    public bool IsValid { get; }

    public JsonField this[int field] => _found[field];

    public bool IsString(int field) => _found[field].Type == JsonTokenType.String;

    /// <summary>A string's bytes as they stand, escapes included. Empty for anything else.</summary>
    public ReadOnlySpan<byte> GetRaw(int field) => IsString(field) ? _json.Slice(_found[field].Start + 1, _found[field].Length) : default;

    /// <summary>In any letter case.</summary>
    public bool HasValue(int field, ReadOnlySpan<byte> value) => Ascii.EqualsIgnoreCase(GetRaw(field), value);

    /// <summary>A whole number, also in quotes, or null.</summary>
    public long? GetInteger(int field)
    {
        var found = _found[field];
        var digits = found.Type == JsonTokenType.Number ? _json.Slice(found.Start, found.Length) : GetRaw(field);
        return long.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out var number) ? number : null;
    }

    /// <summary>A string or a number as text, or null.</summary>
    public string? GetText(int field)
    {
        if (_found[field].Type is not (JsonTokenType.String or JsonTokenType.Number))
        {
            return null;
        }

        if (!_found[field].TryGetText(_json, out var text))
        {
            throw TransferException.BadMessage("The message's envelope holds text that is not valid Unicode.");
        }

        return text;
    }
}

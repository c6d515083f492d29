using System.Buffers;
using System.Text.Json;
using System.Text.Unicode;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Where a field's value stands in the JSON text. The default is a field that was not found.</summary>
internal readonly record struct JsonField(JsonTokenType Type, int Start, int Length, bool IsEscaped)
{
    public static JsonField At(ref Utf8JsonReader reader) =>
        new(reader.TokenType, (int)reader.TokenStartIndex, reader.ValueSpan.Length, reader.ValueIsEscaped);

    /// <summary>Appends the decoded text, or returns false if it is not valid Unicode.</summary>
    public bool TryAppendTo(ref TextBuilder text, scoped ReadOnlySpan<byte> json)
    {
        var space = text.Reserve(Length);
        if (!IsEscaped)
        {
            var utf8 = json.Slice(Type is JsonTokenType.String or JsonTokenType.PropertyName ? Start + 1 : Start, Length);
            var status = Utf8.ToUtf16(utf8, space, out _, out var written, replaceInvalidSequences: false);
            text.Length += written;
            return status == OperationStatus.Done;
        }

        try
        {
            var reader = new Utf8JsonReader(json.Slice(Start, Length + 2));
            reader.Read();
            text.Length += reader.CopyString(space);
            return true;
        }
        catch (InvalidOperationException)
        {
            return false;
        }
    }
}

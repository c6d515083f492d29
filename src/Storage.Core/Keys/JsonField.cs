using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Text.Json;
using System.Text.Unicode;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Where a field's value stands in the JSON text. The default is a field that was not found.</summary>
[Experimental(Experiments.DiagnosticId)]
public readonly struct JsonField
{
    private readonly bool _isEscaped;

    /// <summary>The token that the reader stands on.</summary>
    internal JsonField(ref Utf8JsonReader reader)
    {
        Type = reader.TokenType;
        Start = (int)reader.TokenStartIndex;
        Length = reader.ValueSpan.Length;
        _isEscaped = reader.ValueIsEscaped;
    }

    /// <summary>The value's first token, or <see cref="JsonTokenType.None"/> if the field was not found.</summary>
    public JsonTokenType Type { get; }

    /// <summary>The offset of that token in bytes. For a string, that of its opening quote.</summary>
    public int Start { get; }

    /// <summary>The length of that token in bytes. For a string, with its escapes and without its quotes.</summary>
    public int Length { get; }

    /// <summary>Whether a field that was not found may still be found by an <see cref="IndirectField"/>.</summary>
    internal bool MayBeIndirect { get; init; }

    /// <summary>Gives a string decoded, and a number or a boolean as it was written.</summary>
    /// <param name="json">The text in which the field was found.</param>
    /// <param name="text">The value, or null.</param>
    /// <returns>False for any other kind of value, a field that was not found, and a string that is not valid Unicode.</returns>
    public bool TryGetText(ReadOnlySpan<byte> json, [NotNullWhen(true)] out string? text)
    {
        if (Type is not (JsonTokenType.String or JsonTokenType.Number or JsonTokenType.True or JsonTokenType.False))
        {
            text = null;
            return false;
        }

        var builder = new TextBuilder(stackalloc char[256]);
        text = TryAppendTo(ref builder, json) ? builder.ToString() : null;
        builder.Dispose();
        return text is not null;
    }

    /// <summary>Appends the value as a placeholder gives it.</summary>
    internal TemplateProblem AppendValue(ref TextBuilder text, scoped ReadOnlySpan<byte> json) => Type switch
    {
        JsonTokenType.None or JsonTokenType.Null => TemplateProblem.MissingValue,
        JsonTokenType.StartObject or JsonTokenType.StartArray => TemplateProblem.NotAValue,
        _ => TryAppendTo(ref text, json) ? TemplateProblem.None : TemplateProblem.InvalidCharacter,
    };

    /// <summary>Appends the decoded text, or returns false if it is not valid Unicode.</summary>
    internal bool TryAppendTo(ref TextBuilder text, scoped ReadOnlySpan<byte> json)
    {
        var space = text.Reserve(Length);
        if (!_isEscaped)
        {
            var isQuoted = Type is JsonTokenType.String or JsonTokenType.PropertyName;
            var utf8 = json.Slice(isQuoted ? Start + 1 : Start, Length);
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

using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Finds the array that a route's <c>ForEach</c> names, and its elements.</summary>
internal sealed class ListField
{
    public const int MaxElements = 20_000;

    private const string WholeBody = "$body";

    // Null for the whole body.
    private readonly JsonFieldSet? _field;

    /// <exception cref="FormatException">The text names no field.</exception>
    public ListField(string text)
    {
        Path = text is ['{', .. var inner, '}'] ? inner.Trim() : text;
        if (Path.Equals(WholeBody, StringComparison.OrdinalIgnoreCase))
        {
            return;
        }

        if (Path.StartsWith('$') || Path.AsSpan().ContainsAny("{}|"))
        {
            throw new FormatException($"Name a field that holds an array, such as images or data.files, or {WholeBody} for a message that is one.");
        }

        _field = new JsonFieldSet(Path);
    }

    public string Path { get; }

    /// <summary>Reads the whole array first, so that one which is too long is refused before any work.</summary>
    public ElementList Read(MessageContent message)
    {
        if (message.IsPartial)
        {
            throw TooLarge("A pointer's payload may have 1 MiB to be read as a list.");
        }

        MessageTemplates.RequireJson(message);
        try
        {
            var json = FindArray(message.Json);
            return new ElementList(json, FindElements(json.Span));
        }
        catch (Exception unreadable) when (unreadable is JsonException or InvalidOperationException)
        {
            throw NoArray();
        }
    }

    private static TransferException TooLarge(string limit) =>
        TransferException.Permanent(Stage.Message, Reason.TooLarge, $"ForEach: {limit} Send it as several messages.");

    /// <summary>Steps into a string that holds JSON, as a template does.</summary>
    private static ReadOnlyMemory<byte> Unquote(ReadOnlyMemory<byte> json)
    {
        var reader = new Utf8JsonReader(json.Span);
        reader.Read();
        if (reader.TokenType != JsonTokenType.String)
        {
            return json;
        }

        var text = new byte[reader.ValueSpan.Length];
        return text.AsMemory(0, reader.CopyString(text));
    }

    private ReadOnlyMemory<byte> FindArray(ReadOnlyMemory<byte> body)
    {
        if (_field is null)
        {
            return Unquote(body);
        }

        Span<JsonField> found = stackalloc JsonField[1];
        _field.TryRead(body.Span, isPartial: false, found);
        if (found[0].Type != JsonTokenType.None)
        {
            return Unquote(body[found[0].Start..]);
        }

        var value = _field.FindIndirect(body.Span, field: 0)
            ?? throw TransferException.BadMessage($"ForEach: the message has no field {Path}. Send an array there, and [] for no items.");
        return Unquote(Encoding.UTF8.GetBytes(value));
    }

    private List<Range> FindElements(ReadOnlySpan<byte> json)
    {
        var reader = new Utf8JsonReader(json);
        if (!reader.Read() || reader.TokenType != JsonTokenType.StartArray)
        {
            throw NoArray();
        }

        List<Range> elements = [];
        while (reader.Read() && reader.TokenType != JsonTokenType.EndArray)
        {
            if (elements.Count == MaxElements)
            {
                throw TooLarge($"A list may have {MaxElements} items.");
            }

            var start = (int)reader.TokenStartIndex;
            reader.Skip();
            elements.Add(start..(int)reader.BytesConsumed);
        }

        return elements;
    }

    private TransferException NoArray() => TransferException.BadMessage(_field is null
        ? "ForEach: $body is not an array. Send one. The send command and check split an array, unless it is written as a JSON string."
        : $"ForEach: {Path} is not an array. Send one, and [] for no items.");
}

/// <summary>The elements of one message's array.</summary>
internal sealed class ElementList(ReadOnlyMemory<byte> json, List<Range> places)
{
    private readonly TemplateMemo _memo = new();

    public int Count => places.Count;

    public Element this[int index] => new(index, json[places[index]], _memo);

    /// <summary>The detail of the whole list's failure.</summary>
    public string Describe(int failedCount, int index, Failure failure) =>
        $"{failedCount} of {Count} items failed, such as item {index}: {failure.Detail}";
}

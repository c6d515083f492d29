using System.Text.Json;
using System.Text.Unicode;
using Storage.Core.Keys;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Puts JSON on one line without parsing its values, so that each stays byte for byte.</summary>
internal static class JsonLine
{
    public static bool HasLineBreak(ReadOnlySpan<byte> json) => json.ContainsAny((byte)'\n', (byte)'\r');

    public static bool IsValid(ReadOnlySpan<byte> json)
    {
        try
        {
            var reader = new Utf8JsonReader(json, new JsonReaderOptions { MaxDepth = JsonFieldSet.MaxDepth });
            reader.Read();
            reader.Skip();
            return !reader.Read() && Utf8.IsValid(json);
        }
        catch (JsonException)
        {
            return false;
        }
    }

    /// <summary>Copies valid JSON, without the space between its tokens if it spans lines. The two may start at the same byte.</summary>
    /// <returns>The bytes written.</returns>
    public static int Write(ReadOnlySpan<byte> json, Span<byte> line)
    {
        if (!HasLineBreak(json))
        {
            json.CopyTo(line);
            return json.Length;
        }

        var length = 0;
        var isInString = false;
        var isEscaped = false;
        foreach (var next in json)
        {
            if (isInString || next is not ((byte)' ' or (byte)'\t' or (byte)'\n' or (byte)'\r'))
            {
                line[length++] = next;
            }

            isInString ^= next == '"' && !isEscaped;
            isEscaped = next == '\\' && !isEscaped;
        }

        return length;
    }
}

using System.Text.Json;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>Lays a JSON row's values side by side, as a text row has them. Rows with the same names share one layout.</summary>
internal sealed class JsonRow(ColumnChoice choice)
{
    private readonly ReusableBuffer _buffer = new();
    private readonly List<string> _names = [];

    public LogLayout? Layout { get; private set; }

    public ReadOnlyMemory<byte> Values { get; private set; }

    /// <summary>Reads the object that a line starts with, and returns its length. 0 if it is not an object of plain values.</summary>
    public int Read(ReadOnlySpan<byte> line, Span<int> ends)
    {
        var values = _buffer.Reserve(line.Length);
        var length = 0;
        var count = 0;
        var reader = new Utf8JsonReader(line);
        try
        {
            // The opening brace.
            reader.Read();
            while (reader.Read() && reader.TokenType == JsonTokenType.PropertyName && count < LogLayout.MaxColumns)
            {
                if (count == _names.Count || !reader.ValueTextEquals(_names[count]))
                {
                    TruncateNames(count);
                    _names.Add(reader.GetString()!);
                }

                if (!reader.Read() || reader.TokenType is JsonTokenType.StartObject or JsonTokenType.StartArray)
                {
                    return 0;
                }

                length += CopyValue(ref reader, values.Span[length..]);
                ends[count] = length;
                count++;

                // One byte stands where a text row has its delimiter.
                length++;
            }
        }
        catch (Exception malformed) when (malformed is JsonException or InvalidOperationException)
        {
            return 0;
        }

        if (reader.TokenType != JsonTokenType.EndObject || count == 0)
        {
            return 0;
        }

        if (count < _names.Count)
        {
            TruncateNames(count);
        }

        Layout ??= new LogLayout(_names, choice);
        Values = values[..(length - 1)];
        return (int)reader.BytesConsumed;
    }

    public void Release() => _buffer.Release();

    private static int CopyValue(ref Utf8JsonReader reader, Span<byte> destination) => reader.TokenType switch
    {
        JsonTokenType.String => reader.CopyString(destination),
        JsonTokenType.Null => 0,
        _ => reader.ValueSpan.TryCopyTo(destination) ? reader.ValueSpan.Length : 0,
    };

    private void TruncateNames(int count)
    {
        _names.RemoveRange(count, _names.Count - count);
        Layout = null;
    }
}

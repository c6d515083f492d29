using System.Text.Json;
using TransferWorker.Model;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>Lays a JSON row's values side by side, as a text row has them. Rows with the same names share one layout.</summary>
internal sealed class JsonRow(ColumnChoice choice)
{
    private readonly ReusableBuffer _space = new();
    private readonly List<string> _names = [];

    public LogLayout? Layout { get; private set; }

    public ReadOnlyMemory<byte> Values { get; private set; }

    /// <summary>Reads the object that a line starts with, and returns its length. 0 if it is not an object of plain values.</summary>
    public int Read(ReadOnlySpan<byte> line, Span<int> ends)
    {
        var (values, length, count) = (_space.Reserve(line.Length), 0, 0);
        var reader = new Utf8JsonReader(line);
        try
        {
            for (reader.Read(); reader.Read() && reader.TokenType == JsonTokenType.PropertyName && count < LogLayout.MostColumns; ends[count++] = length++)
            {
                if (count == _names.Count || !reader.ValueTextEquals(_names[count]))
                {
                    KeepNames(count);
                    _names.Add(reader.GetString()!);
                }

                if (!reader.Read() || reader.TokenType is JsonTokenType.StartObject or JsonTokenType.StartArray)
                {
                    return 0;
                }

                length += CopyValue(ref reader, values.Span[length..]);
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
            KeepNames(count);
        }

        Layout ??= new LogLayout(_names, choice);
        Values = values[..(length - 1)];
        return (int)reader.BytesConsumed;
    }

    public void Release() => _space.Release();

    private static int CopyValue(ref Utf8JsonReader reader, Span<byte> destination) => reader.TokenType switch
    {
        JsonTokenType.String => reader.CopyString(destination),
        JsonTokenType.Null => 0,
        _ => reader.ValueSpan.TryCopyTo(destination) ? reader.ValueSpan.Length : 0,
    };

    private void KeepNames(int count)
    {
        _names.RemoveRange(count, _names.Count - count);
        Layout = null;
    }
}

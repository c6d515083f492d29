using System.Text;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>The line that names a text log's columns.</summary>
internal sealed class LogHeader
{
    private static readonly char[] OtherDelimiters = [',', ';', '|'];

    private readonly byte[] _line;
    private byte _delimiter;

    private LogHeader(byte[] line, LogLayout layout, byte delimiter) => (_line, Layout, _delimiter) = (line, layout, delimiter);

    public LogLayout Layout { get; }

    /// <summary>Null unless the line is <c>#Fields:</c>, or starts with nothing but a column's name, as a row never does.</summary>
    public static LogHeader? Read(ReadOnlySpan<byte> line, ColumnChoice choice)
    {
        var text = Encoding.UTF8.GetString(line).Replace("\"", "", StringComparison.Ordinal);
        var isMarked = text.StartsWith("#Fields:", StringComparison.OrdinalIgnoreCase);
        var names = text[(isMarked ? "#Fields:".Length : 0)..].Split([' ', '\t', .. OtherDelimiters], StringSplitOptions.RemoveEmptyEntries);
        var delimiter = (byte)Array.Find(OtherDelimiters, text.Contains);
        return isMarked || (names is [[not '#', ..] first, ..] && Column.Named(first).IsKnown) ? new(line.ToArray(), new LogLayout(names, choice), delimiter) : null;
    }

    public bool IsRepeatedBy(ReadOnlySpan<byte> line) => line.SequenceEqual(_line);

    /// <summary>Splits a row, and returns how many values it has. A header with spaces leaves open whether its rows have tabs or spaces.</summary>
    public int Split(ReadOnlySpan<byte> row, Span<int> ends)
    {
        var delimiter = _delimiter != 0 ? _delimiter : row.Contains((byte)'\t') ? (byte)'\t' : (byte)' ';
        var count = Cells.Split(row, delimiter, ends);

        // Some writers end each row with delimiters.
        count = count > Layout.Count && !row[ends[Layout.Count - 1]..].ContainsAnyExcept(delimiter) ? Layout.Count : count;
        _delimiter = count == Layout.Count ? delimiter : _delimiter;
        return count;
    }
}

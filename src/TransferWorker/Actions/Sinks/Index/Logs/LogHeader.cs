using System.Text;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>The line that names a text log's columns.</summary>
internal sealed class LogHeader
{
    private const string FieldsDirective = "#Fields:";
    private const byte UnknownDelimiter = 0;

    private static readonly char[] OtherDelimiters = [',', ';', '|'];
    private static readonly char[] AllDelimiters = [' ', '\t', .. OtherDelimiters];

    private readonly byte[] _line;
    private byte _delimiter;

    private LogHeader(byte[] line, LogLayout layout, byte delimiter)
    {
        _line = line;
        _delimiter = delimiter;
        Layout = layout;
    }

    public LogLayout Layout { get; }

    /// <summary>Null unless the line is <c>#Fields:</c>, or starts with nothing but a column's name, as a row never does.</summary>
    public static LogHeader? Read(ReadOnlySpan<byte> line, ColumnChoice choice)
    {
        var text = Encoding.UTF8.GetString(line).Replace("\"", "", StringComparison.Ordinal);
        var hasDirective = text.StartsWith(FieldsDirective, StringComparison.OrdinalIgnoreCase);
        var nameList = hasDirective ? text[FieldsDirective.Length..] : text;
        var names = nameList.Split(AllDelimiters, StringSplitOptions.RemoveEmptyEntries);
        if (!hasDirective && !StartsWithKnownColumn(names))
        {
            return null;
        }

        return new LogHeader(line.ToArray(), new LogLayout(names, choice), FindDelimiter(text));
    }

    public bool IsRepeatedBy(ReadOnlySpan<byte> line) => line.SequenceEqual(_line);

    /// <summary>Splits a row, and returns how many values it has.</summary>
    /// <remarks>A header with spaces may stand over rows with tabs or spaces. The first row that fits it fixes the delimiter.</remarks>
    public int Split(ReadOnlySpan<byte> row, Span<int> ends)
    {
        var delimiter = _delimiter;
        if (delimiter == UnknownDelimiter)
        {
            delimiter = row.Contains((byte)'\t') ? (byte)'\t' : (byte)' ';
        }

        var count = Cells.Split(row, delimiter, ends);

        // Some writers end each row with delimiters.
        if (count > Layout.Count && !row[ends[Layout.Count - 1]..].ContainsAnyExcept(delimiter))
        {
            count = Layout.Count;
        }

        if (count == Layout.Count)
        {
            _delimiter = delimiter;
        }

        return count;
    }

    private static bool StartsWithKnownColumn(string[] names) =>
        names.Length > 0 && !names[0].StartsWith('#') && Column.FromName(names[0]).IsKnown;

    private static byte FindDelimiter(string header)
    {
        foreach (var delimiter in OtherDelimiters)
        {
            if (header.Contains(delimiter))
            {
                return (byte)delimiter;
            }
        }

        return UnknownDelimiter;
    }
}

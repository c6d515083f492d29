using System.Buffers;
using System.IO.Hashing;
using System.IO.Pipelines;
using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>Turns a CloudFront log's UTF-8 into a JSON document for each row, with no string for any.</summary>
/// <param name="pipe">The plain bytes.</param>
/// <param name="choice">The columns to take.</param>
/// <param name="fileName">Goes into the ids of rows that have no request id.</param>
/// <param name="onMalformed">Told the line's number and what is wrong, for each row that is left out.</param>
internal sealed class LogReader(PipeReader pipe, ColumnChoice choice, string fileName, Action<long, string> onMalformed) : IDisposable
{
    private const int TimestampRoom = 64;

    private readonly LineReader _lines = new(pipe);
    private readonly JsonRow _json = new(choice);
    private readonly RowClock _clock = new();
    private readonly ReusableBuffer _space = new();
    private readonly int[] _ends = ArrayPool<int>.Shared.Rent(2 * LogLayout.MostColumns);
    private readonly long _fileHash = (long)XxHash3.HashToUInt64(Encoding.UTF8.GetBytes(fileName));
    private LogHeader? _header;
    private ReadOnlyMemory<byte> _restOfLine;
    private bool _isLog;

    /// <summary>The last row, valid until the next call.</summary>
    public ReadOnlyMemory<byte> Document { get; private set; }

    /// <summary>The same for the same row on every run. See docs/formats.md.</summary>
    public UInt128 Id { get; private set; }

    public DateTime Time => _clock.Time;

    public long Line => _lines.Number;

    public long Rows { get; private set; }

    /// <summary>Whether the file ends in the middle of a row.</summary>
    public bool IsCutShort { get; private set; }

    /// <inheritdoc cref="LineReader.FillAsync"/>
    public async ValueTask<bool> FillAsync(CancellationToken cancellationToken) =>
        await _lines.FillAsync(cancellationToken) || (_isLog ? false : throw LogLayout.Unsupported("It is empty, with not even a #Fields header."));

    public bool TryReadRow()
    {
        while (!_restOfLine.IsEmpty || _lines.TryRead(out _restOfLine))
        {
            var line = _restOfLine;
            _restOfLine = default;
            if (_lines.IsTooLong ? Malformed($"It is over {LineReader.MaxLineLength} bytes long.") : Parse(line))
            {
                Rows++;
                return true;
            }
        }

        return false;
    }

    public void Dispose()
    {
        _lines.Dispose();
        _json.Release();
        _space.Release();
        ArrayPool<int>.Shared.Return(_ends);
    }

    /// <summary>Drops what editors and joining add around a row: byte order marks, a carriage return, and the next file's first line.</summary>
    private static ReadOnlySpan<byte> Trim(ReadOnlySpan<byte> line)
    {
        line = line is [.. var text, (byte)'\r' or 0x1A] ? text : line;
        if (line is [.., (byte)'#', (byte)'V', _, _, _, _, _, _, (byte)':', _, _, (byte)'.', _])
        {
            line = line[..^"#Version: 1.0".Length];
            line = line.EndsWith(Encoding.UTF8.Preamble) ? line[..^3] : line;
        }

        return line is [0xEF, 0xBB, 0xBF, .. var rest] ? rest : line;
    }

    private bool Parse(ReadOnlyMemory<byte> whole)
    {
        var line = Trim(whole.Span);
        switch (line)
        {
            case [] or [<= (byte)' ', ..] when !line.ContainsAnyExcept(" \t\r"u8):
                return false;
            case [(byte)'#', ..] or [(byte)'"', (byte)'#', ..]:
                _header = LogHeader.Read(line, choice) ?? _header;
                _isLog |= _header is not null;
                return false;
            case [0x1F, 0x8B, ..]:
                throw LogLayout.Unsupported($"Gzipped data starts at line {Line}, after plain text. Unpack both files before joining them.");
            case [(byte)'{', ..]:
                whole.Span.Overlaps(line, out var start);
                return ParseJson(whole.Slice(start, line.Length));
            default:
                return ParseText(line);
        }
    }

    private bool ParseText(ReadOnlySpan<byte> line)
    {
        var count = _header?.Split(line, _ends);
        var problem = "It is neither JSON nor under a #Fields header.";
        if (_header is not null && count == _header.Layout.Count && !_header.IsRepeatedBy(line) && Write(_header.Layout, line, out problem))
        {
            return true;
        }

        if (LogHeader.Read(line, choice) is { } unmarked)
        {
            (_header, _isLog) = (unmarked, true);
            return false;
        }

        IsCutShort = _lines.IsUnterminated && count < _header?.Layout.Count;
        return Malformed(count != _header?.Layout.Count ? $"It has {count} values, and its header {_header?.Layout.Count}." : problem);
    }

    private bool ParseJson(ReadOnlyMemory<byte> line)
    {
        var length = _json.Read(line.Span, _ends);
        if (length == 0)
        {
            IsCutShort = _lines.IsUnterminated;
            return Malformed("It is not a JSON object of plain values.");
        }

        // Files that were joined without a line feed leave two objects on a line.
        (_restOfLine, _isLog) = (line[length..].TrimStart((byte)' '), true);
        return Write(_json.Layout!, _json.Values.Span, out var problem, line.Span[..length]) || Malformed(problem);
    }

    private bool Write(LogLayout layout, ReadOnlySpan<byte> values, out string problem, ReadOnlySpan<byte> original = default)
    {
        var (document, length) = (_space.Reserve(TimestampRoom + layout.NameBytes + (values.Length * ValueWriter.MostBytesPerByte)), 0);
        var json = document.Span;
        var cells = new Cells(values, _ends);
        problem = "Its date or time is invalid. A log writes them as 2026-01-31 and 03:04:05.";
        if (layout.HasTimestamp)
        {
            var start = ",\"@timestamp\":\""u8;
            start.CopyTo(json);
            length = start.Length + _clock.Write(layout, cells, json[start.Length..]);
            json[length++] = (byte)'"';
            if (length == start.Length + 1)
            {
                return false;
            }
        }

        foreach (var (position, column) in layout.Taken)
        {
            if (cells[position] is { IsEmpty: false } value)
            {
                column.JsonStart.CopyTo(json[length..]);
                length += column.JsonStart.Length;
                var written = column.Kind == ColumnKind.Number ? ValueWriter.WriteNumber(value, json[length..]) : ValueWriter.WriteText(value, column.Kind == ColumnKind.UserAgent, json[length..]);
                if (written == 0)
                {
                    problem = $"Its {column.Field} is not a number, such as 200 or 0.5.";
                    return false;
                }

                length += written;
            }
        }

        // The brace takes the place of the first comma.
        length = Math.Max(length, 1);
        (json[0], json[length]) = ((byte)'{', (byte)'}');
        Document = document[..(length + 1)];

        // Without a request id, two equal rows can be two requests.
        Id = XxHash128.HashToUInt128(original.IsEmpty ? values[.._ends[layout.Count - 1]] : original, cells[layout.RequestId].IsEmpty ? _fileHash + Rows + 1 : 0);
        return true;
    }

    private bool Malformed(string problem)
    {
        onMalformed(Line, _isLog ? problem : throw LogLayout.Unsupported("It is not a CloudFront log: it starts with neither a #Fields header nor a JSON object on one line."));
        return false;
    }
}

using System.Buffers;
using System.IO.Pipelines;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>Cuts a pipe's bytes into lines. Only a line that spans two of its segments is copied.</summary>
internal sealed class LineReader(PipeReader pipe) : IDisposable
{
    /// <summary>Four times what CloudFront accepts of a URL and its headers together.</summary>
    public const int MaxLineLength = 128 * 1024;

    private ReadOnlySequence<byte> _buffer;
    private SequencePosition _nextSegment;
    private ReadOnlyMemory<byte> _segment;
    private byte[] _carry = [];
    private int _carried;
    private bool _hasBuffer;
    private bool _isLastBuffer;

    /// <summary>The number of the last line, from 1.</summary>
    public long Number { get; private set; }

    /// <summary>Whether the last line is over the limit. Its bytes are then left out.</summary>
    public bool IsTooLong { get; private set; }

    /// <summary>Whether the last line ended with the input, and not with a line feed.</summary>
    public bool IsUnterminated { get; private set; }

    /// <summary>Waits for more bytes, once <see cref="TryRead"/> has returned false. False at the end.</summary>
    public async ValueTask<bool> FillAsync(CancellationToken cancellationToken)
    {
        if (_hasBuffer)
        {
            pipe.AdvanceTo(_buffer.End);
        }

        if (_isLastBuffer)
        {
            _hasBuffer = false;
            return false;
        }

        _hasBuffer = true;
        var result = await pipe.ReadAsync(cancellationToken);
        _buffer = result.Buffer;
        _nextSegment = result.Buffer.Start;
        _isLastBuffer = result.IsCompleted;
        return true;
    }

    /// <summary>The line, without its line feed, is valid until the next call.</summary>
    public bool TryRead(out ReadOnlyMemory<byte> line)
    {
        do
        {
            var end = _segment.Span.IndexOf((byte)'\n');
            if (end >= 0)
            {
                line = FinishLine(_segment[..end]);
                _segment = _segment[(end + 1)..];
                return true;
            }

            Carry(_segment.Span);
        }
        while (_buffer.TryGet(ref _nextSegment, out _segment));

        IsUnterminated = _isLastBuffer && _carried > 0;
        line = IsUnterminated ? FinishLine(default) : default;
        return IsUnterminated;
    }

    public void Dispose()
    {
        ArrayPool<byte>.Shared.Return(_carry);
        _carry = [];
    }

    private ReadOnlyMemory<byte> FinishLine(ReadOnlyMemory<byte> end)
    {
        Number++;
        IsTooLong = _carried + end.Length > MaxLineLength;
        if (_carried > 0 && !IsTooLong)
        {
            Carry(end.Span);
            end = _carry.AsMemory(0, _carried);
        }

        _carried = 0;
        return IsTooLong ? default : end;
    }

    private void Carry(ReadOnlySpan<byte> bytes)
    {
        // Past the limit nothing is kept, and the count only marks the line as too long.
        var total = Math.Min(_carried + bytes.Length, MaxLineLength + 1);
        if (total <= MaxLineLength)
        {
            if (total > _carry.Length)
            {
                var larger = ArrayPool<byte>.Shared.Rent(total);
                _carry.AsSpan(0, _carried).CopyTo(larger);
                ArrayPool<byte>.Shared.Return(_carry);
                _carry = larger;
            }

            bytes.CopyTo(_carry.AsSpan(_carried));
        }

        _carried = total;
    }
}

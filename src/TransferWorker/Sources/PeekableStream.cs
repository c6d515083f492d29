using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>A file whose start can be looked at before it is read.</summary>
internal sealed class PeekableStream : SourceStream
{
    private readonly SourceStream _file;
    private readonly bool _leaveOpen;
    private ReadOnlyMemory<byte> _peeked;

    public PeekableStream(SourceStream file, bool leaveOpen = true)
        : base(file.Address, file.Limits, file.Clock, watchesSpeed: false)
    {
        _file = file;
        _leaveOpen = leaveOpen;
        ExpectedLength = file.ExpectedLength;
        ContentType = file.ContentType;
        ContentEncoding = file.ContentEncoding;
        MaxSize = file.MaxSize;
        Owner = file.Owner;
        Ceiling = file.Ceiling;
    }

    public override IFileShortcuts? Shortcuts => _file.Shortcuts;

    /// <summary>Reads the file's start into a buffer, which must stay untouched until those bytes have been read again.</summary>
    public async ValueTask<ReadOnlyMemory<byte>> PeekAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        var length = await _file.ReadAtLeastAsync(buffer, buffer.Length, throwOnEndOfStream: false, cancellationToken);
        _peeked = buffer[..length];
        return _peeked;
    }

    /// <summary>For bytes that turn out to be the file itself, and not a coding of it.</summary>
    public void ClearContentEncoding() => ContentEncoding = null;

    protected override ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        if (_peeked.IsEmpty)
        {
            return _file.ReadAsync(buffer, cancellationToken);
        }

        var count = Math.Min(_peeked.Length, buffer.Length);
        _peeked[..count].CopyTo(buffer);
        _peeked = _peeked[count..];
        return new(count);
    }

    protected override void Disconnect()
    {
        if (!_leaveOpen)
        {
            _file.Dispose();
        }
    }
}

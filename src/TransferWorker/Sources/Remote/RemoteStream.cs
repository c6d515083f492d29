using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Sources.Remote;

/// <summary>A file on a server, read with several requests in flight. Its last bytes are given only if its size and time are still the same.</summary>
internal sealed class RemoteStream : SourceStream
{
    private const int SmallestRead = 4096;

    private static readonly TimeSpan FirstReconnect = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan LongestReconnect = TimeSpan.FromSeconds(4);

    private readonly RemoteSource _source;
    private readonly FileStamp _stamp;
    private readonly long _partSize;
    private readonly ReadWindow _window = new();
    private RemoteConnection? _connection;
    private byte[] _handle;
    private Request? _lastStat;

    // What is left of the first read in the window.
    private ReadOnlyMemory<byte> _data;
    private bool _wasShort;
    private long _askedUpTo;
    private int _readSize;

    public RemoteStream(RemoteSource source, RemoteConnection connection, RemoteFile file, long partSize, SourceAddress address, SourceSettings settings, TimeProvider clock)
        : base(address, settings, clock)
    {
        (_source, _connection, _handle, _stamp, _partSize, _readSize) = (source, connection, file.Handle, file.Stamp, partSize, connection.ReadSize);
        ExpectedLength = _stamp.Length;
    }

    protected override bool CanResume => true;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected override async ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        if (BytesRead == _stamp.Length)
        {
            return 0;
        }

        if (_data.IsEmpty)
        {
            var connection = _connection ?? await ReopenAsync(cancellationToken);
            FillWindow(connection);
            var (read, asked, postedAt) = _window.First;
            var hasToWait = !read.IsSettled;
            await read.WaitAsync(cancellationToken);
            if (hasToWait)
            {
                _window.Adapt(wasPrompt: Clock.GetElapsedTime(postedAt) < Limits.Timeout / 10);
            }

            var data = connection.DataIn(read, Address);
            _wasShort = data.IsEmpty ? throw Changed() : data.Length > asked ? throw RemoteFailures.Malformed() : data.Length < asked;
            if (BytesRead + data.Length == _stamp.Length)
            {
                await VerifyAsync(connection, cancellationToken);
            }

            _readSize = _wasShort ? Math.Max(data.Length, SmallestRead) : _readSize;
            _data = data;
        }

        return Give(buffer.Span);
    }

    protected override void Disconnect()
    {
        ForgetReads();
        if (_connection is { } connection)
        {
            _connection = null;
            _source.Close(connection, _handle);
        }
    }

    private int Give(Span<byte> buffer)
    {
        var count = Math.Min(buffer.Length, _data.Length);
        _data.Span[..count].CopyTo(buffer);
        _data = _data[count..];
        if (BytesRead + count == _stamp.Length)
        {
            Disconnect();
        }
        else if (_data.IsEmpty && _wasShort)
        {
            // A server may give less than it was asked for. The later reads then start at the wrong places.
            ForgetReads();
        }
        else if (_data.IsEmpty)
        {
            _window.DropFirst();
        }

        return count;
    }

    private void FillWindow(RemoteConnection connection)
    {
        if (!_window.IsWorthFilling)
        {
            return;
        }

        // A file may wait long for the memory of its next part, and must not sit on the shared allowance meanwhile.
        var end = ReadWindow.IsContended ? Math.Min(_stamp.Length, ((BytesRead / _partSize) + 1) * _partSize) : _stamp.Length;
        var now = Clock.GetTimestamp();
        for (_askedUpTo = _window.IsEmpty ? BytesRead : _askedUpTo; _askedUpTo < end && _window.HasRoom;)
        {
            var count = (int)Math.Min(_readSize, end - _askedUpTo);
            _window.Add(connection.PostRead(_handle, _askedUpTo, count), count, now);
            _askedUpTo += count;
        }

        if (_askedUpTo == _stamp.Length && connection.KeepsOrder)
        {
            _lastStat ??= connection.PostLastStat(_handle);
        }

        connection.Flush();
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    private async ValueTask VerifyAsync(RemoteConnection connection, CancellationToken cancellationToken)
    {
        if (_lastStat is null)
        {
            _lastStat = connection.PostLastStat(_handle);
            connection.Flush();
        }

        await _lastStat.WaitAsync(cancellationToken);
        if (connection.StampIn(_lastStat, Address) is { } stamp && stamp != _stamp)
        {
            throw Changed();
        }
    }

    /// <summary>Keeps trying until the read's patience ends, which outlasts a server's restart.</summary>
    private async Task<RemoteConnection> ReopenAsync(CancellationToken cancellationToken)
    {
        for (var pause = FirstReconnect; ; pause = pause * 2 < LongestReconnect ? pause * 2 : LongestReconnect)
        {
            try
            {
                (_connection, var file) = await _source.OpenFileAsync(Address, cancellationToken);
                (_handle, _readSize) = (file.Handle, _connection.ReadSize);
                return file.Stamp == _stamp ? _connection : throw Changed();
            }
            catch (TransferException exception) when (exception.Failure.Reason == Reason.Unavailable)
            {
                await Task.Delay(pause, Clock, cancellationToken);
            }
        }
    }

    private void ForgetReads()
    {
        _window.Clear();
        _lastStat?.Dispose();
        (_lastStat, _data) = (null, default);
    }
}

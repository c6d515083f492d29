using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Sources.Remote;

/// <summary>A file on a server, read with several requests in flight.</summary>
/// <remarks>Its last bytes are returned only if its size and time are still the same.</remarks>
internal sealed class RemoteStream : SourceStream
{
    private const int MinReadSize = 4096;

    private static readonly TimeSpan MinReconnectDelay = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan MaxReconnectDelay = TimeSpan.FromSeconds(4);

    private readonly RemoteSource _source;
    private readonly FileStamp _stamp;
    private readonly long _partSize;
    private readonly ReadWindow _window = new();
    private RemoteConnection? _connection;
    private byte[] _handle;
    private Request? _lastStat;

    // What is left of the first read in the window.
    private ReadOnlyMemory<byte> _data;
    private bool _wasShortRead;
    private long _requestedUpTo;
    private int _readSize;

    public RemoteStream(
        RemoteSource source,
        RemoteConnection connection,
        RemoteFile file,
        long partSize,
        SourceAddress address,
        SourceSettings settings,
        TimeProvider clock)
        : base(address, settings, clock)
    {
        _source = source;
        _connection = connection;
        _handle = file.Handle;
        _stamp = file.Stamp;
        _partSize = partSize;
        _readSize = connection.ReadSize;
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
            var (read, requested, postedAt) = _window.First;
            var hasToWait = !read.IsSettled;
            await read.WaitAsync(cancellationToken);
            if (hasToWait)
            {
                _window.Adapt(wasPrompt: Clock.GetElapsedTime(postedAt) < Limits.Timeout / 10);
            }

            var data = connection.ParseData(read, Address);
            if (data.IsEmpty)
            {
                throw Changed();
            }

            if (data.Length > requested)
            {
                throw RemoteFailures.Malformed();
            }

            _wasShortRead = data.Length < requested;
            if (BytesRead + data.Length == _stamp.Length)
            {
                await VerifyStampAsync(connection, cancellationToken);
            }

            if (_wasShortRead)
            {
                _readSize = Math.Max(data.Length, MinReadSize);
            }

            _data = data;
        }

        return ConsumeData(buffer.Span);
    }

    protected override void Disconnect()
    {
        DiscardReads();
        if (_connection is { } connection)
        {
            _connection = null;
            _source.Close(connection, _handle);
        }
    }

    private int ConsumeData(Span<byte> buffer)
    {
        var count = Math.Min(buffer.Length, _data.Length);
        _data.Span[..count].CopyTo(buffer);
        _data = _data[count..];
        if (BytesRead + count == _stamp.Length)
        {
            Disconnect();
        }
        else if (_data.IsEmpty && _wasShortRead)
        {
            // A server may give less than it was asked for. The later reads then start at the wrong places.
            DiscardReads();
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

        var end = _stamp.Length;
        if (ReadWindow.IsContended)
        {
            // A file may wait long for the memory of its next part, and must not hold shared reads meanwhile.
            var endOfPart = ((BytesRead / _partSize) + 1) * _partSize;
            end = Math.Min(end, endOfPart);
        }

        if (_window.IsEmpty)
        {
            _requestedUpTo = BytesRead;
        }

        var now = Clock.GetTimestamp();
        while (_requestedUpTo < end && _window.HasRoom)
        {
            var count = (int)Math.Min(_readSize, end - _requestedUpTo);
            _window.Add(connection.PostRead(_handle, _requestedUpTo, count), count, now);
            _requestedUpTo += count;
        }

        if (_requestedUpTo == _stamp.Length && connection.PreservesOrder)
        {
            _lastStat ??= connection.PostLastStat(_handle);
        }

        connection.Flush();
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    private async ValueTask VerifyStampAsync(RemoteConnection connection, CancellationToken cancellationToken)
    {
        if (_lastStat is null)
        {
            _lastStat = connection.PostLastStat(_handle);
            connection.Flush();
        }

        await _lastStat.WaitAsync(cancellationToken);
        if (connection.ParseStamp(_lastStat, Address) is { } stamp && stamp != _stamp)
        {
            throw Changed();
        }
    }

    /// <summary>Retries until the read times out, so that it survives a server's restart.</summary>
    private async Task<RemoteConnection> ReopenAsync(CancellationToken cancellationToken)
    {
        var delay = MinReconnectDelay;
        while (true)
        {
            try
            {
                var (connection, file) = await _source.OpenFileAsync(Address, cancellationToken);

                // Set before the check, so that Disconnect closes the handle of a changed file too.
                _connection = connection;
                _handle = file.Handle;
                _readSize = connection.ReadSize;
                if (file.Stamp != _stamp)
                {
                    throw Changed();
                }

                return connection;
            }
            catch (TransferException exception) when (exception.Failure.Reason == Reason.Unavailable)
            {
                await Task.Delay(delay, Clock, cancellationToken);
                delay = delay * 2 < MaxReconnectDelay ? delay * 2 : MaxReconnectDelay;
            }
        }
    }

    private void DiscardReads()
    {
        _window.Clear();
        _lastStat?.Dispose();
        _lastStat = null;
        _data = default;
    }
}

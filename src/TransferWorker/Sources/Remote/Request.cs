using System.Threading.Tasks.Sources;
using Storage.Common;

namespace TransferWorker.Sources.Remote;

/// <summary>One request to a file server, and its reply. It is reused once both its maker and the connection have let go of it.</summary>
internal sealed class Request : IValueTaskSource, IDisposable
{
    /// <summary>The most that one read asks for.</summary>
    public const int DataSize = 64 * 1024;

    private const int SmallSize = 512;
    private const int LargeSize = DataSize + 256;

    private static readonly ObjectPool<Request> IdleSmall = new();
    private static readonly ObjectPool<Request> IdleLarge = new();

    private readonly bool _isLarge;
    private readonly byte[] _ownReply;
    private ManualResetValueTaskSourceCore<bool> _completion = new() { RunContinuationsAsynchronously = true };
    private CancellationTokenRegistration _cancellation;
    private RemoteConnection? _connection;
    private byte[] _message = new byte[SmallSize];
    private byte[] _reply;
    private int _messageLength;
    private int _replyLength;
    private int _owners;
    private int _isSettled;

    private Request(bool isLarge)
    {
        // Pinned, or the collector would copy it through the generations and keep the memory it passed through.
        _reply = _ownReply = isLarge ? GC.AllocateUninitializedArray<byte>(LargeSize, pinned: true) : new byte[SmallSize];
        _isLarge = isLarge;
    }

    public Span<byte> Message => _message.AsSpan(0, _messageLength);

    public Memory<byte> Reply => _reply.AsMemory(0, _replyLength);

    public bool IsSettled => Volatile.Read(ref _isSettled) != 0;

    public static Request Create(bool expectsData = false)
    {
        var request = (expectsData ? IdleLarge : IdleSmall).Take() ?? new Request(expectsData);
        request._owners = 1;
        return request;
    }

    /// <summary>Adds zeroed bytes to the message.</summary>
    public Span<byte> Append(int count)
    {
        var added = Extend(ref _message, ref _messageLength, count);
        added.Clear();
        return added;
    }

    /// <summary>Giving up retires the connection, as only its end frees what a late reply may have opened.</summary>
    public ValueTask WaitAsync(CancellationToken cancellationToken)
    {
        if (!IsSettled)
        {
            _cancellation = cancellationToken.UnsafeRegister(static (request, token) => ((Request)request!).GiveUp(token), this);
        }

        return new(this, _completion.Version);
    }

    public void HandTo(RemoteConnection connection) => (_connection, _owners) = (connection, 2);

    public void AddToReply(ReadOnlySpan<byte> bytes) => bytes.CopyTo(Extend(ref _reply, ref _replyLength, bytes.Length));

    /// <summary>The connection's last word on this request.</summary>
    public void Finish(Exception? failure)
    {
        Settle(failure);
        Dispose();
    }

    public void Dispose()
    {
        if (Interlocked.Decrement(ref _owners) == 0)
        {
            _completion.Reset();
            (_connection, _reply, _messageLength, _replyLength, _isSettled) = (null, _ownReply, 0, 0, 0);
            (_isLarge ? IdleLarge : IdleSmall).Return(this);
        }
    }

    void IValueTaskSource.GetResult(short token)
    {
        _cancellation.Dispose();
        _cancellation = default;
        _completion.GetResult(token);
    }

    ValueTaskSourceStatus IValueTaskSource.GetStatus(short token) => _completion.GetStatus(token);

    void IValueTaskSource.OnCompleted(Action<object?> continuation, object? state, short token, ValueTaskSourceOnCompletedFlags flags) =>
        _completion.OnCompleted(continuation, state, token, flags);

    private static Span<byte> Extend(ref byte[] buffer, ref int length, int count)
    {
        if (length + count > buffer.Length)
        {
            Array.Resize(ref buffer, Math.Max(length + count, 2 * buffer.Length));
        }

        length += count;
        return buffer.AsSpan(length - count, count);
    }

    private void GiveUp(CancellationToken token)
    {
        _connection!.Retire();
        Settle(new OperationCanceledException(token));
    }

    private void Settle(Exception? failure)
    {
        if (Interlocked.Exchange(ref _isSettled, 1) != 0)
        {
            return;
        }

        if (failure is null)
        {
            _completion.SetResult(true);
        }
        else
        {
            _completion.SetException(failure);
        }
    }
}

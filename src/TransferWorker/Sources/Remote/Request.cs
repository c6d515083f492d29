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
        _ownReply = isLarge ? GC.AllocateUninitializedArray<byte>(LargeSize, pinned: true) : new byte[SmallSize];
        _reply = _ownReply;
        _isLarge = isLarge;
    }

    public Span<byte> Message => _message.AsSpan(0, _messageLength);

    public Memory<byte> Reply => _reply.AsMemory(0, _replyLength);

    public bool IsSettled => Volatile.Read(ref _isSettled) != 0;

    public static Request Create(bool expectsData = false)
    {
        var request = PoolFor(isLarge: expectsData).Take() ?? new Request(isLarge: expectsData);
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

    /// <summary>Cancelling retires the connection, as only its end frees what a late reply may have opened.</summary>
    public ValueTask WaitAsync(CancellationToken cancellationToken)
    {
        if (!IsSettled)
        {
            _cancellation = cancellationToken.UnsafeRegister(static (request, token) => ((Request)request!).Cancel(token), this);
        }

        return new(this, _completion.Version);
    }

    /// <summary>Makes the connection a second owner, until it calls <see cref="Finish"/>.</summary>
    public void HandTo(RemoteConnection connection)
    {
        _connection = connection;
        _owners = 2;
    }

    public void AddToReply(ReadOnlySpan<byte> bytes) => bytes.CopyTo(Extend(ref _reply, ref _replyLength, bytes.Length));

    /// <summary>The connection's last word on this request.</summary>
    public void Finish(Exception? failure)
    {
        Settle(failure);
        Dispose();
    }

    public void Dispose()
    {
        var ownersLeft = Interlocked.Decrement(ref _owners);
        if (ownersLeft != 0)
        {
            return;
        }

        _completion.Reset();
        _connection = null;
        _reply = _ownReply;
        _messageLength = 0;
        _replyLength = 0;
        _isSettled = 0;
        PoolFor(_isLarge).Return(this);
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

    private static ObjectPool<Request> PoolFor(bool isLarge) => isLarge ? IdleLarge : IdleSmall;

    private static Span<byte> Extend(ref byte[] buffer, ref int length, int count)
    {
        if (length + count > buffer.Length)
        {
            Array.Resize(ref buffer, Math.Max(length + count, 2 * buffer.Length));
        }

        length += count;
        return buffer.AsSpan(length - count, count);
    }

    private void Cancel(CancellationToken token)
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

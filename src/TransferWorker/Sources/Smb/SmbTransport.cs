using System.Buffers;
using System.Buffers.Binary;
using System.Net.Sockets;
using System.Security.Cryptography;
using SMBLibrary;
using SMBLibrary.SMB2;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>How the messages of one direction are protected. With a cipher they need no signature.</summary>
internal sealed record Protection(SmbSigner? Signer, SmbCipher? Cipher) : IDisposable
{
    public static readonly Protection None = new(null, null);

    public void Dispose()
    {
        Signer?.Dispose();
        Cipher?.Dispose();
    }
}

/// <summary>Carries SMB 2 and 3 messages over TCP, with as many in flight as the server grants credits for.</summary>
/// <remarks>SMBLibrary's own client blocks on one request at a time, and copies each reply several times.</remarks>
internal abstract class SmbTransport : RemoteConnection
{
    private const int LengthSize = 4;
    private const int LargestFrame = Request.DataSize + 1024;
    private const int WantedCredits = 128;

    private readonly Socket _socket = new(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
    private readonly byte[] _batch = new byte[16 * 1024];

    // Held while a batch is made, and so whenever the outgoing keys are in use.
    private readonly Lock _sendLock = new();
    private Protection _outgoing = Protection.None;
    private volatile Protection _incoming = Protection.None;
    private bool _isSending;
    private int _credits = 1;
    private long _nextId;

    /// <summary>SMB 3.1.1 derives its keys from this hash of the login's messages, so that none can be altered.</summary>
    public byte[] LoginHash { get; private set; } = new byte[SHA512.HashSizeInBytes];

    public ushort CreditCharge { get; set; }

    public ulong SessionId { get; set; }

    public uint TreeId { get; set; }

    public async Task ConnectAsync(SourceAddress server, CancellationToken cancellationToken)
    {
        await _socket.ConnectAsync(server.BareHost, server.Port, cancellationToken);
        _ = ReceiveUntilClosedAsync();
    }

    /// <summary>Sends a message of the login, and returns the reply.</summary>
    public async Task<byte[]> ExchangeAsync(SMB2Command command, CancellationToken cancellationToken)
    {
        using var request = Request.Create();
        command.GetBytes().CopyTo(request.Append(command.Length));
        await SendAsync(request, cancellationToken);
        return request.Reply.ToArray();
    }

    /// <summary>Only while no request is in flight.</summary>
    public void Protect(Protection outgoing, Protection incoming)
    {
        lock (_sendLock)
        {
            _outgoing.Dispose();
            _incoming.Dispose();
            (_outgoing, _incoming) = (outgoing, incoming);
        }
    }

    public override void Flush()
    {
        int length;
        lock (_sendLock)
        {
            length = _isSending ? 0 : MakeBatch();
            _isSending |= length > 0;
        }

        if (length > 0)
        {
            _ = SendBatchesAsync(length);
        }
    }

    protected override void HangUp() => _socket.Dispose();

    private static int FrameLength(ReadOnlySpan<byte> bytes) => BinaryPrimitives.ReadInt32BigEndian(bytes) is >= SmbHeader.Size and <= LargestFrame and var length
        ? length
        : throw new IOException("What the server sent is not SMB 2 or 3.");

    private async Task SendBatchesAsync(int length)
    {
        try
        {
            while (length > 0)
            {
                for (var sent = 0; sent < length;)
                {
                    sent += await _socket.SendAsync(_batch.AsMemory(sent, length - sent));
                }

                lock (_sendLock)
                {
                    _isSending = (length = MakeBatch()) > 0;
                }
            }
        }
        catch (Exception exception)
        {
            Close(exception.Message);
        }
    }

    private int MakeBatch()
    {
        var (length, start) = (0, LengthSize + (_outgoing.Cipher is null ? 0 : SmbCipher.HeaderSize));
        while (_credits > 0 && length + start < _batch.Length && TakeMessage(_nextId, _batch.AsSpan(length + start)) is > 0 and var taken)
        {
            var frame = _batch.AsSpan(length, start + taken);
            ref var header = ref SmbHeader.Of(frame[start..]);
            (header.MessageId, header.SessionId, header.TreeId, header.CreditCharge) = (_nextId++, SessionId, TreeId, CreditCharge);
            header.Credits = (ushort)(Interlocked.Decrement(ref _credits) < WantedCredits ? 16 : 1);
            BinaryPrimitives.WriteInt32BigEndian(frame, frame.Length - LengthSize);
            _outgoing.Signer?.Sign(frame[start..]);
            HashIfLogin(frame[start..]);
            _outgoing.Cipher?.Encrypt(frame[LengthSize..], SessionId);
            length += frame.Length;
        }

        return length;
    }

    private async Task ReceiveUntilClosedAsync()
    {
        var buffer = ArrayPool<byte>.Shared.Rent(2 * Request.DataSize);
        try
        {
            for (var filled = 0; await _socket.ReceiveAsync(buffer.AsMemory(filled)) is > 0 and var count;)
            {
                filled = ReceiveFrames(buffer.AsSpan(0, filled + count));

                // Requests may have been waiting for the credits that came.
                Flush();
            }

            Close("The server hung up.");
        }
        catch (Exception exception)
        {
            Close(exception is CryptographicException ? "A reply could not be decrypted, so it was altered on its way." : exception.Message);
        }

        ArrayPool<byte>.Shared.Return(buffer);
        Protect(Protection.None, Protection.None);
    }

    /// <summary>Handles the whole frames, moves the rest to the front, and returns its length.</summary>
    private int ReceiveFrames(Span<byte> bytes)
    {
        var rest = bytes;
        while (rest.Length >= LengthSize && LengthSize + FrameLength(rest) is var end && end <= rest.Length)
        {
            Receive(rest[LengthSize..end]);
            rest = rest[end..];
        }

        if (rest.Length < bytes.Length)
        {
            rest.CopyTo(bytes);
        }

        return rest.Length;
    }

    private void Receive(Span<byte> frame)
    {
        var (signer, cipher) = _incoming;
        var isEncrypted = cipher is not null && BinaryPrimitives.ReadUInt32LittleEndian(frame) == SmbCipher.Magic;
        var message = isEncrypted ? cipher!.Decrypt(frame) : frame;
        var header = message.Length >= SmbHeader.Size && SmbHeader.Of(message) is { Protocol: SmbHeader.Magic, NextCommand: 0 } found ? found : throw RemoteFailures.Malformed();
        if (header.Status is NTStatus.STATUS_USER_SESSION_DELETED or NTStatus.STATUS_NETWORK_NAME_DELETED or SmbStatus.SessionExpired)
        {
            throw new IOException($"The server ended the session: {SmbStatus.Name(header.Status)}.");
        }

        Interlocked.Add(ref _credits, _credits < ushort.MaxValue ? header.Credits : 0);

        // Servers sign neither a promise to answer later, nor a notice that nobody asked for.
        if (header.Status == NTStatus.STATUS_PENDING || header.MessageId == -1)
        {
            return;
        }

        if (cipher is null ? signer?.Verify(message) == false : !isEncrypted)
        {
            throw new IOException("A reply lacks its signature or encryption, so it may have been altered on its way.");
        }

        // The reply that ends the login is signed with the keys, and so cannot be part of them.
        if (header is not { Command: SMB2CommandName.SessionSetup, Status: NTStatus.STATUS_SUCCESS })
        {
            HashIfLogin(message);
        }

        Deliver(header.MessageId, message, isLast: true);
    }

    private void HashIfLogin(Span<byte> message)
    {
        if (SmbHeader.Of(message).Command is SMB2CommandName.Negotiate or SMB2CommandName.SessionSetup)
        {
            LoginHash = SHA512.HashData([.. LoginHash, .. message]);
        }
    }
}

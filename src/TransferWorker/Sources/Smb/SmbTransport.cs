using System.Buffers;
using System.Buffers.Binary;
using System.Diagnostics;
using System.Net.Sockets;
using System.Security.Cryptography;
using SMBLibrary;
using SMBLibrary.SMB2;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>Carries SMB 2 and 3 messages over TCP, with as many in flight as the server grants credits for.</summary>
/// <remarks>SMBLibrary's own client blocks on one request at a time, and copies each reply several times.</remarks>
internal abstract class SmbTransport : RemoteConnection
{
    private const int LengthSize = 4;
    private const int MaxFrameLength = Request.DataSize + 1024;
    private const int WantedCredits = 128;
    private const long UnsolicitedMessageId = -1;

    private readonly Socket _socket = new(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
    private readonly byte[] _batch = new byte[16 * 1024];

    // Held while a batch is made, and so whenever the outgoing keys are in use.
    private readonly Lock _sendLock = new();
    private readonly Dictionary<long, SMB2CommandName> _sentCommands = [];
    private Protection _outgoing = Protection.None;
    private volatile Protection _incoming = Protection.None;
    private bool _isSending;
    private int _credits = 1;
    private long _nextId;

    // Each loop hands any exception to Close, which fails every request, so it is observed by whoever awaits one.
    // The receive loop lasts as long as the connection, and awaits the send loop before it ends.
    private Task? _receiveLoop;
    private volatile Task _sendLoop = Task.CompletedTask;

    /// <summary>SMB 3.1.1 derives its keys from this hash of the login's messages, so that none can be altered.</summary>
    public byte[] LoginHash { get; private set; } = new byte[SHA512.HashSizeInBytes];

    public ushort CreditCharge { get; set; }

    public ulong SessionId { get; set; }

    public uint TreeId { get; set; }

    public async Task ConnectAsync(SourceAddress server, CancellationToken cancellationToken)
    {
        Debug.Assert(_receiveLoop is null, "A transport connects once.");
        await _socket.ConnectAsync(server.BareHost, server.Port, cancellationToken);
        _receiveLoop = ReceiveUntilClosedAsync();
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
            _outgoing = outgoing;
            _incoming = incoming;
        }
    }

    public override void Flush()
    {
        try
        {
            var length = BeginSending();
            if (length > 0)
            {
                _sendLoop = SendBatchesAsync(length);
            }
        }
        catch (Exception exception)
        {
            // The batch may hold other callers' requests, which will now never be sent.
            Close(exception.Message);
        }
    }

    protected override void HangUp() => _socket.Dispose();

    private static int ParseFrameLength(ReadOnlySpan<byte> bytes)
    {
        var length = BinaryPrimitives.ReadInt32BigEndian(bytes);
        if (length is < SmbHeader.Size or > MaxFrameLength)
        {
            throw new IOException("What the server sent is not SMB 2 or 3.");
        }

        return length;
    }

    private static SmbHeader ParseHeader(Span<byte> message)
    {
        if (message.Length < SmbHeader.Size)
        {
            throw RemoteFailures.Malformed();
        }

        // No request is compounded, so no reply may be.
        var header = SmbHeader.Of(message);
        if (header.Protocol != SmbHeader.Magic || header.NextCommand != 0)
        {
            throw RemoteFailures.Malformed();
        }

        // Both directions sign with one key, so a request that is sent back has a valid signature.
        if ((header.Flags & SMB2PacketHeaderFlags.ServerToRedir) == 0)
        {
            throw new IOException("A request came in place of a reply, so the traffic may have been altered on its way.");
        }

        return header;
    }

    /// <summary>Returns the length of the batch that the caller must send: 0 if there is none, or if a send loop is running.</summary>
    private int BeginSending()
    {
        lock (_sendLock)
        {
            if (_isSending)
            {
                return 0;
            }

            var length = FillBatch();
            _isSending = length > 0;
            return length;
        }
    }

    private async Task SendBatchesAsync(int length)
    {
        try
        {
            while (length > 0)
            {
                var sent = 0;
                while (sent < length)
                {
                    sent += await _socket.SendAsync(_batch.AsMemory(sent, length - sent));
                }

                lock (_sendLock)
                {
                    length = FillBatch();
                    _isSending = length > 0;
                }
            }
        }
        catch (Exception exception)
        {
            Close(exception.Message);
        }
    }

    /// <summary>Takes as many posted requests as fit and have a credit, and returns the length of their frames.</summary>
    private int FillBatch()
    {
        var prefixLength = _outgoing.Cipher is null ? LengthSize : LengthSize + SmbCipher.HeaderSize;
        var length = 0;
        while (_credits > 0 && length + prefixLength < _batch.Length)
        {
            var messageLength = TakeMessage(_nextId, _batch.AsSpan(length + prefixLength));
            if (messageLength == 0)
            {
                break;
            }

            var frame = _batch.AsSpan(length, prefixLength + messageLength);
            var message = frame[prefixLength..];
            BinaryPrimitives.WriteInt32BigEndian(frame, frame.Length - LengthSize);
            AssignIdAndCredit(ref SmbHeader.Of(message));
            _sentCommands.Add(SmbHeader.Of(message).MessageId, SmbHeader.Of(message).Command);
            _outgoing.Signer?.Sign(message);
            HashIfLogin(message);
            _outgoing.Cipher?.Encrypt(frame[LengthSize..], SessionId);
            length += frame.Length;
        }

        return length;
    }

    private void AssignIdAndCredit(ref SmbHeader header)
    {
        header.MessageId = _nextId;
        _nextId++;
        header.SessionId = SessionId;
        header.TreeId = TreeId;
        header.CreditCharge = CreditCharge;

        // Asks for more credits while they are few, and otherwise only for the one that this request spends.
        var creditsLeft = Interlocked.Decrement(ref _credits);
        header.Credits = (ushort)(creditsLeft < WantedCredits ? 16 : 1);
    }

    private async Task ReceiveUntilClosedAsync()
    {
        byte[] buffer = [];
        try
        {
            buffer = ArrayPool<byte>.Shared.Rent(2 * Request.DataSize);
            var filled = 0;
            while (true)
            {
                var count = await _socket.ReceiveAsync(buffer.AsMemory(filled));
                if (count == 0)
                {
                    break;
                }

                filled = ReceiveFrames(buffer.AsSpan(0, filled + count));

                // Requests may have been waiting for the credits that came.
                Flush();
            }

            Close("The server hung up.");
        }
        catch (CryptographicException)
        {
            Close("A reply could not be decrypted, so it was altered on its way.");
        }
        catch (Exception exception)
        {
            Close(exception.Message);
        }

        ArrayPool<byte>.Shared.Return(buffer);

        // Closing the socket has ended any send. The keys are disposed last.
        await _sendLoop;
        Protect(Protection.None, Protection.None);
    }

    /// <summary>Handles the whole frames, moves the rest to the front, and returns its length.</summary>
    private int ReceiveFrames(Span<byte> bytes)
    {
        var rest = bytes;
        while (rest.Length >= LengthSize)
        {
            var end = LengthSize + ParseFrameLength(rest);
            if (end > rest.Length)
            {
                break;
            }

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
        var header = ParseHeader(message);
        if (header.Status is NTStatus.STATUS_USER_SESSION_DELETED or NTStatus.STATUS_NETWORK_NAME_DELETED or SmbStatus.SessionExpired)
        {
            throw new IOException($"The server ended the session: {SmbStatus.Name(header.Status)}.");
        }

        // The cap keeps a generous server from overflowing the count.
        if (_credits < ushort.MaxValue)
        {
            Interlocked.Add(ref _credits, header.Credits);
        }

        // Servers sign neither a promise to answer later, nor a notice that nobody asked for.
        if (header.Status == NTStatus.STATUS_PENDING || header.MessageId == UnsolicitedMessageId)
        {
            return;
        }

        var isAuthentic = cipher is not null ? isEncrypted : signer is null || signer.Verify(message);
        if (!isAuthentic)
        {
            throw new IOException("A reply lacks its signature or encryption, so it may have been altered on its way.");
        }

        MatchToRequest(header);

        // The reply that ends the login is signed with the keys, and so cannot be part of them.
        if (header is not { Command: SMB2CommandName.SessionSetup, Status: NTStatus.STATUS_SUCCESS })
        {
            HashIfLogin(message);
        }

        Deliver(header.MessageId, message, isLast: true);
    }

    private void MatchToRequest(in SmbHeader reply)
    {
        lock (_sendLock)
        {
            if (!_sentCommands.Remove(reply.MessageId, out var command) || command != reply.Command)
            {
                throw new IOException("The server answered a request that was not made.");
            }
        }
    }

    private void HashIfLogin(Span<byte> message)
    {
        if (SmbHeader.Of(message).Command is SMB2CommandName.Negotiate or SMB2CommandName.SessionSetup)
        {
            LoginHash = SHA512.HashData([.. LoginHash, .. message]);
        }
    }
}

using System.Buffers.Binary;
using Renci.SshNet;
using Renci.SshNet.Messages.Connection;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Sftp;

/// <summary>Carries SFTP packets over an SSH channel.</summary>
/// <remarks>SSH.NET blocks to connect, send and hang up, so all three happen on a thread of this connection's own.</remarks>
internal abstract class SftpTransport : RemoteConnection
{
    private const int ProtocolVersion = 3;
    private const int BatchSize = 16 * 1024;

    // A packet's length field does not count itself.
    private const int MinReplyLength = SftpPackets.HeaderSize - SftpPackets.LengthSize;
    private const int MaxReplyLength = 256 * 1024;

    private readonly ManualResetEventSlim _hasWork = new(initialState: false, spinCount: 0);
    private readonly byte[] _header = new byte[SftpPackets.HeaderSize];
    private int _headerLength;
    private int _bodyLeft;
    private string _description = "";

    // The first packet has the version where the others have their id, and so has its reply.
    private uint _nextId = ProtocolVersion;

    public override string Description => _description;

    public override void Flush() => _hasWork.Set();

    /// <summary>Logs in, and returns the extensions that the server names.</summary>
    protected async Task<byte[]> StartAsync(SshLogin login, SourceAddress server, TimeSpan timeout)
    {
        var opened = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        var sender = new Thread(() => Run(login, server, opened)) { IsBackground = true, Name = "SFTP sender" };
        sender.UnsafeStart();
        await opened.Task;

        using var deadline = new CancellationTokenSource(timeout);
        using var init = SftpPackets.Begin(PacketType.Init);
        await SendAsync(init, deadline.Token);
        if (new SftpReply(init).Type != PacketType.Version)
        {
            throw RemoteFailures.Malformed();
        }

        return init.Reply[SftpPackets.HeaderSize..].ToArray();
    }

    protected override void HangUp() => _hasWork.Set();

    // Nobody joins this thread, and no exception leaves it. One during the login is observed by StartAsync. A later one closes
    // the connection, which fails every request, so it is observed by whoever awaits one.
    private void Run(SshLogin login, SourceAddress server, TaskCompletionSource opened)
    {
        try
        {
            using var channel = login.Connect();
            channel.Events.ChannelDataReceived += Receive;
            channel.Events.ErrorOccured += (_, error) => Close(error.Exception.Message);
            channel.Events.Disconnected += (_, _) => Close("The server hung up.");
            channel.Events.ChannelCloseReceived += (_, _) => Close("The server ended the SFTP session.");
            if (!channel.OpenSubsystem("sftp"))
            {
                throw RemoteFailures.Mismatch(server, "takes the login, but offers this user no SFTP.");
            }

            _description = $"SFTP with {channel.ConnectionInfo.CurrentServerEncryption}";
            opened.SetResult();
            SendUntilClosed(channel);
        }
        catch (Exception exception)
        {
            Close(exception.Message);
            opened.TrySetException(login.Explain(exception));
        }
    }

    private void SendUntilClosed(SshChannel channel)
    {
        var batch = new byte[BatchSize];
        while (!IsClosed)
        {
            var length = FillBatch(batch);
            if (length > 0)
            {
                channel.Send(batch, length);
            }
            else
            {
                _hasWork.Wait();
                _hasWork.Reset();
            }
        }
    }

    /// <summary>Takes as many posted requests as fit, and returns their length.</summary>
    private int FillBatch(Span<byte> batch)
    {
        var length = 0;
        while (true)
        {
            var packet = batch[length..];
            var packetLength = TakeMessage(_nextId, packet);
            if (packetLength == 0)
            {
                return length;
            }

            BinaryPrimitives.WriteInt32BigEndian(packet, packetLength - SftpPackets.LengthSize);
            BinaryPrimitives.WriteUInt32BigEndian(packet[SftpPackets.IdOffset..], _nextId);
            _nextId++;
            length += packetLength;
        }
    }

    // Runs on SSH.NET's own thread. A packet may be cut anywhere between two calls.
    private void Receive(object? sender, MessageEventArgs<ChannelDataMessage> received)
    {
        try
        {
            var bytes = received.Message.Data.AsSpan(received.Message.Offset, received.Message.Size);
            while (!bytes.IsEmpty && !IsClosed)
            {
                var consumed = _bodyLeft > 0 ? ReceiveBody(bytes) : ReceiveHeader(bytes);
                bytes = bytes[consumed..];
            }
        }
        catch (Exception exception)
        {
            Close(exception.Message);
        }
    }

    private int ReceiveHeader(ReadOnlySpan<byte> bytes)
    {
        var count = Math.Min(bytes.Length, _header.Length - _headerLength);
        bytes[..count].CopyTo(_header.AsSpan(_headerLength));
        _headerLength += count;
        if (_headerLength < _header.Length)
        {
            return count;
        }

        _headerLength = 0;
        var length = BinaryPrimitives.ReadInt32BigEndian(_header);
        if (length is < MinReplyLength or > MaxReplyLength)
        {
            throw new IOException("What the server sent is not SFTP. Does the user's shell print something at login?");
        }

        _bodyLeft = length - MinReplyLength;
        DeliverPiece(_header);
        return count;
    }

    private int ReceiveBody(ReadOnlySpan<byte> bytes)
    {
        var count = Math.Min(bytes.Length, _bodyLeft);
        _bodyLeft -= count;
        DeliverPiece(bytes[..count]);
        return count;
    }

    private void DeliverPiece(ReadOnlySpan<byte> bytes)
    {
        var id = BinaryPrimitives.ReadUInt32BigEndian(_header.AsSpan(SftpPackets.IdOffset));
        Deliver(id, bytes, isLast: _bodyLeft == 0);
    }
}

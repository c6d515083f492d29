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
    private const int LargestReply = 256 * 1024;

    private readonly ManualResetEventSlim _hasWork = new(initialState: false, spinCount: 0);
    private readonly byte[] _header = new byte[SftpPackets.HeaderSize];
    private int _headerLength;
    private int _bodyLeft;
    private string _description = "";

    public override string Description => _description;

    public override void Flush() => _hasWork.Set();

    /// <summary>Logs in, and returns the extensions that the server names.</summary>
    protected async Task<byte[]> StartAsync(SshLogin login, SourceAddress server, TimeSpan timeout)
    {
        var opened = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        new Thread(() => Run(login, server, opened)) { IsBackground = true, Name = "SFTP sender" }.UnsafeStart();
        await opened.Task;

        using var deadline = new CancellationTokenSource(timeout);
        using var init = SftpPackets.Begin(PacketType.Init);
        await SendAsync(init, deadline.Token);
        return new SftpReply(init).Type == PacketType.Version ? init.Reply[SftpPackets.HeaderSize..].ToArray() : throw RemoteFailures.Malformed();
    }

    protected override void HangUp() => _hasWork.Set();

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
        var batch = new byte[16 * 1024];

        // The first packet has the version where the others have their id, and so has its reply.
        for (uint id = ProtocolVersion; !IsClosed;)
        {
            var length = 0;
            for (int taken; (taken = TakeMessage(id, batch.AsSpan(length))) > 0; length += taken)
            {
                BinaryPrimitives.WriteInt32BigEndian(batch.AsSpan(length), taken - 4);
                BinaryPrimitives.WriteUInt32BigEndian(batch.AsSpan(length + 5), id++);
            }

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

    private void Receive(object? sender, MessageEventArgs<ChannelDataMessage> received)
    {
        try
        {
            for (var bytes = received.Message.Data.AsSpan(received.Message.Offset, received.Message.Size); !bytes.IsEmpty && !IsClosed;)
            {
                bytes = bytes[(_bodyLeft > 0 ? ReceiveBody(bytes) : ReceiveHeader(bytes))..];
            }
        }
        catch (IOException malformed)
        {
            Close(malformed.Message);
        }
    }

    private int ReceiveHeader(ReadOnlySpan<byte> bytes)
    {
        var count = Math.Min(bytes.Length, _header.Length - _headerLength);
        bytes[..count].CopyTo(_header.AsSpan(_headerLength));
        _headerLength = (_headerLength + count) % _header.Length;
        if (_headerLength == 0)
        {
            _bodyLeft = BinaryPrimitives.ReadInt32BigEndian(_header) is >= 5 and <= LargestReply and var length
                ? length - 5
                : throw new IOException("What the server sent is not SFTP. Does the user's shell print something at login?");
            DeliverPiece(_header);
        }

        return count;
    }

    private int ReceiveBody(ReadOnlySpan<byte> bytes)
    {
        var count = Math.Min(bytes.Length, _bodyLeft);
        _bodyLeft -= count;
        DeliverPiece(bytes[..count]);
        return count;
    }

    private void DeliverPiece(ReadOnlySpan<byte> bytes) => Deliver(BinaryPrimitives.ReadUInt32BigEndian(_header.AsSpan(5)), bytes, isLast: _bodyLeft == 0);
}

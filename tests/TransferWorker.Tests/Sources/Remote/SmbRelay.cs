using System.Buffers.Binary;
using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;
using SMBLibrary.SMB2;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>Stands between the worker and a test's Samba, and lets the test change whole unencrypted messages.</summary>
public sealed class SmbRelay : IDisposable
{
    public const int Body = 64;

    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);

    public SmbRelay(int serverPort)
    {
        _listener.Start();
        _ = AcceptAsync(serverPort);
    }

    public int Port => ((IPEndPoint)_listener.LocalEndpoint).Port;

    public ConcurrentQueue<byte[]> Requests { get; } = new();

    /// <summary>May change a request in place.</summary>
    public Action<byte[]> OnRequest { get; set; } = _ => { };

    /// <summary>Gets a request and its reply, and returns what the worker is to receive.</summary>
    public Func<byte[], byte[], byte[]> OnReply { get; set; } = (_, reply) => reply;

    public static SMB2CommandName CommandOf(byte[] message) => (SMB2CommandName)BitConverter.ToUInt16(message, 12);

    public static bool IsSuccess(byte[] reply, SMB2CommandName command) =>
        CommandOf(reply) == command && BitConverter.ToUInt32(reply, 8) == 0;

    public void Dispose() => _listener.Dispose();

    private static long IdOf(byte[] message) => BitConverter.ToInt64(message, 24);

    private static async Task PumpAsync(NetworkStream from, NetworkStream to, Func<byte[], byte[]> change)
    {
        var length = new byte[4];
        while (true)
        {
            await from.ReadExactlyAsync(length);
            var message = new byte[BinaryPrimitives.ReadInt32BigEndian(length)];
            await from.ReadExactlyAsync(message);
            message = change(message);
            BinaryPrimitives.WriteInt32BigEndian(length, message.Length);
            await to.WriteAsync((byte[])[.. length, .. message]);
        }
    }

    private async Task AcceptAsync(int serverPort)
    {
        while (true)
        {
            _ = JoinAsync(await _listener.AcceptTcpClientAsync(), serverPort);
        }
    }

    private async Task JoinAsync(TcpClient accepted, int serverPort)
    {
        using var client = accepted;
        using var server = new TcpClient { NoDelay = true };
        client.NoDelay = true;
        await server.ConnectAsync(IPAddress.Loopback, serverPort);
        var requests = new ConcurrentDictionary<long, byte[]>();
        await Task.WhenAny(
            PumpAsync(client.GetStream(), server.GetStream(), PassRequest),
            PumpAsync(server.GetStream(), client.GetStream(), reply => OnReply(requests[IdOf(reply)], reply)));

        byte[] PassRequest(byte[] request)
        {
            OnRequest(request);
            Requests.Enqueue(request);
            requests[IdOf(request)] = request;
            return request;
        }
    }
}

using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>Stands between the worker and a real server, and can spoil the line.</summary>
public sealed class Relay : IDisposable
{
    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);
    private readonly ConcurrentQueue<Socket> _clients = new();
    private long _received;

    public Relay(int serverPort)
    {
        _listener.Start();
        _ = AcceptAsync(serverPort);
    }

    public int Port => ((IPEndPoint)_listener.LocalEndpoint).Port;

    public int Connections => _clients.Count;

    /// <summary>The bytes that the server has sent.</summary>
    public long Received => _received;

    /// <summary>So many of the first connections pass nothing on any more.</summary>
    public int Silenced { get; set; }

    /// <summary>Connections after so many are turned away.</summary>
    public int MostAccepted { get; set; } = int.MaxValue;

    /// <summary>The position in <see cref="Received"/> of a byte to alter.</summary>
    public long AlterAt { get; set; } = -1;

    /// <summary>Whether the server's bytes were ever seen to hold <see cref="Watched"/>.</summary>
    public bool SawWatched { get; private set; }

    public static ReadOnlySpan<byte> Watched => "plain text"u8;

    public void Cut() => _clients.ToList().ForEach(client => client.Dispose());

    public void Dispose()
    {
        _listener.Dispose();
        Cut();
    }

    private async Task AcceptAsync(int serverPort)
    {
        while (true)
        {
            var client = await _listener.AcceptSocketAsync();
            _clients.Enqueue(client);
            _ = JoinAsync(client, _clients.Count, serverPort);
        }
    }

    private async Task JoinAsync(Socket client, int number, int serverPort)
    {
        using (client)
        using (var server = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp) { NoDelay = client.NoDelay = true })
        {
            if (number <= MostAccepted)
            {
                await server.ConnectAsync(IPAddress.Loopback, serverPort);
                await Task.WhenAny(PumpAsync(client, server, number, isReply: false), PumpAsync(server, client, number, isReply: true));
            }
        }
    }

    private async Task PumpAsync(Socket from, Socket to, int number, bool isReply)
    {
        var buffer = new byte[65536];
        while (await from.ReceiveAsync(buffer.AsMemory()) is > 0 and var count)
        {
            if (isReply)
            {
                SawWatched |= buffer.AsSpan(0, count).IndexOf(Watched) >= 0;
                if (AlterAt - (Interlocked.Add(ref _received, count) - count) is >= 0 and var index && index < count)
                {
                    buffer[index] ^= 1;
                }
            }

            if (number > Silenced)
            {
                await to.SendAsync(buffer.AsMemory(0, count));
            }
        }
    }
}

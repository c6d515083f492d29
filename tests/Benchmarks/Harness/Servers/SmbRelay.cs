using System.Buffers.Binary;
using System.Net;
using System.Net.Sockets;

namespace Benchmarks.Servers;

/// <summary>Passes unencrypted SMB on to a server. It can hang up when a client closes a folder, which makes it log in again for the next.</summary>
internal sealed class SmbRelay : IDisposable
{
    private const int CommandOffset = 4 + 12;
    private const byte CloseCommand = 6;

    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);

    public SmbRelay(int serverPort, bool hangsUp)
    {
        _listener.Start();
        _ = AcceptAsync(serverPort, hangsUp);
    }

    public int Port => ((IPEndPoint)_listener.LocalEndpoint).Port;

    public int Connections { get; private set; }

    public void Dispose() => _listener.Dispose();

    private static async Task JoinAsync(TcpClient client, int serverPort, bool hangsUp)
    {
        using (client)
        using (var server = new TcpClient { NoDelay = client.NoDelay = true })
        {
            await server.ConnectAsync(IPAddress.Loopback, serverPort);
            _ = server.GetStream().CopyToAsync(client.GetStream(), 4096);
            for (var frame = new byte[4096]; ;)
            {
                await client.GetStream().ReadExactlyAsync(frame.AsMemory(0, 4));
                var length = BinaryPrimitives.ReadInt32BigEndian(frame);
                await client.GetStream().ReadExactlyAsync(frame.AsMemory(4, length));
                if (hangsUp && frame[CommandOffset] == CloseCommand)
                {
                    return;
                }

                await server.GetStream().WriteAsync(frame.AsMemory(0, 4 + length));
            }
        }
    }

    private async Task AcceptAsync(int serverPort, bool hangsUp)
    {
        while (true)
        {
            var client = await _listener.AcceptTcpClientAsync();
            Connections++;
            _ = JoinAsync(client, serverPort, hangsUp);
        }
    }
}

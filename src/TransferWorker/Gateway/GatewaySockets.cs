using System.Net;
using System.Net.Sockets;
using Microsoft.AspNetCore.Server.Kestrel.Transport.Sockets;

namespace TransferWorker.Gateway;

/// <summary>Limits what a connection buffers, all of which lies outside the memory budget.</summary>
internal static class GatewaySockets
{
    /// <summary>Kestrel would otherwise read 1 MiB ahead on every connection.</summary>
    public const int ReadAhead = 64 * 1024;

    // Less than one of the socket buffers, so that a download fills the next only once the kernel has taken the last.
    private const int WriteBehind = 16 * 1024;

    private const int MaxUnsentInKernel = 128 * 1024;
    private const int TcpNotSentLowWater = 25;

    public static void Configure(SocketTransportOptions sockets)
    {
        sockets.MaxReadBufferSize = ReadAhead;
        sockets.MaxWriteBufferSize = WriteBehind;
        sockets.CreateBoundListenSocket = CreateListener;
    }

    // Linux queues up to 4 MiB for a slow reader, and charges it to the container. Unlike a small send buffer, this
    // option leaves the bytes in flight alone, and so the speed of a long line. Accepted sockets inherit it.
    private static Socket CreateListener(EndPoint endpoint)
    {
        var socket = SocketTransportOptions.CreateDefaultBoundListenSocket(endpoint);
        if (!OperatingSystem.IsLinux())
        {
            return socket;
        }

        try
        {
            socket.SetRawSocketOption((int)SocketOptionLevel.Tcp, TcpNotSentLowWater, BitConverter.GetBytes(MaxUnsentInKernel));
        }
        catch (SocketException)
        {
            // A Unix socket or a sandbox may lack the option, and works without it.
        }

        return socket;
    }
}

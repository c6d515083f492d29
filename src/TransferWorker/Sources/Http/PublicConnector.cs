using System.Net;
using System.Net.Sockets;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>
/// Connects to the very addresses it has checked, so that a name cannot resolve one way for the check and another for the socket.
/// </summary>
internal static class PublicConnector
{
    public static async ValueTask<Stream> ConnectAsync(SocketsHttpConnectionContext context, CancellationToken cancellationToken)
    {
        var addresses = await ResolveAsync(context.DnsEndPoint.Host, cancellationToken);
        var socket = new Socket(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
        try
        {
            await socket.ConnectAsync(addresses, context.DnsEndPoint.Port, cancellationToken);
            return new NetworkStream(socket, ownsSocket: true);
        }
        catch
        {
            socket.Dispose();
            throw;
        }
    }

    public static async Task<IPAddress[]> ResolveAsync(string host, CancellationToken cancellationToken)
    {
        var addresses = IPAddress.TryParse(host, out var literal) ? [literal] : await Dns.GetHostAddressesAsync(host, cancellationToken);
        return KeepPublic(host, addresses);
    }

    public static IPAddress[] KeepPublic(string host, IPAddress[] addresses)
    {
        var allowed = Array.FindAll(addresses, PublicAddresses.Contains);
        if (allowed.Length == 0)
        {
            throw TransferException.Permanent(
                Stage.Source,
                Reason.NotAllowed,
                $"{host} has no public address. To read from it, give it a Prefix of its own under Sources.");
        }

        return allowed;
    }
}

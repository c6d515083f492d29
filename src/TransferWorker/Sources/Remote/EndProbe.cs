using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Sources.Remote;

/// <summary>Finds out in one round trip whether a file goes on beyond the length that its server reports.</summary>
/// <remarks>
/// It takes a read across the end and one beyond it. A server may cut the first short at the edge of a block, and may answer
/// the second from the very size that is in doubt.
/// </remarks>
internal static class EndProbe
{
    /// <summary>False also if the server will not read at the end, so that the length cannot be confirmed.</summary>
    /// <remarks>If <c>wholeFile</c> is given, it is a posted read of the file and one byte more, and stays the caller's.</remarks>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public static async ValueTask<bool> EndsAtAsync(
        RemoteConnection connection,
        byte[] handle,
        long length,
        Request? wholeFile,
        SourceAddress file,
        CancellationToken cancellationToken)
    {
        using var lastByte = wholeFile is null ? connection.PostRead(handle, length - 1, 2) : null;
        using var beyond = connection.PostRead(handle, length, 1);
        connection.Flush();
        var across = wholeFile ?? lastByte!;
        await across.WaitAsync(cancellationToken);
        await beyond.WaitAsync(cancellationToken);

        // Some servers refuse a read at the end of a file, so that refusal says nothing.
        if (CountBytes(connection, beyond, file) > 0)
        {
            return false;
        }

        var bytesBeforeEnd = wholeFile is null ? 1 : length;
        return CountBytes(connection, across, file) <= bytesBeforeEnd;
    }

    /// <summary>Null if the read was refused.</summary>
    private static int? CountBytes(RemoteConnection connection, Request read, SourceAddress file)
    {
        try
        {
            return connection.ParseData(read, file).Length;
        }
        catch (TransferException)
        {
            return null;
        }
    }
}

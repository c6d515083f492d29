namespace Storage.Common;

internal static class NetworkFailures
{
    /// <summary>Whether an exception means that the network or the peer failed, rather than this program or its caller.</summary>
    public static bool Is(Exception exception, CancellationToken callerToken) =>
        exception is HttpRequestException or IOException or OperationCanceledException && !callerToken.IsCancellationRequested;
}

namespace TransferWorker.Sources.Remote;

internal static class ReplyBytes
{
    /// <summary>A slice at a place that the server chose.</summary>
    /// <exception cref="IOException">It lies outside the reply.</exception>
    public static ReadOnlyMemory<byte> Cut(this ReadOnlyMemory<byte> reply, long start, long length)
    {
        if (start < 0 || length < 0 || start + length > reply.Length)
        {
            throw RemoteFailures.Malformed();
        }

        return reply.Slice((int)start, (int)length);
    }
}

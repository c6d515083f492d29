namespace Storage.Common;

internal static class StreamExtensions
{
    // Shared, because what a read puts here is never used.
    private static readonly byte[] Discarded = new byte[1];

    /// <summary>Reads and drops one byte of a stream that should have ended. Returns 0 if it has.</summary>
    /// <remarks>Reading to the very end also lets a source report that it changed, before anything is published.</remarks>
    public static ValueTask<int> ReadPastEndAsync(this Stream source, CancellationToken cancellationToken) =>
        source.ReadAsync(Discarded, cancellationToken);
}

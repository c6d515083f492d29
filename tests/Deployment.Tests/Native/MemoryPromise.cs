namespace Deployment.Tests.Native;

/// <summary>The terms of the peak that docs/kubernetes.md promises, in bytes.</summary>
internal static class MemoryPromise
{
    public const long DefaultBudget = 64 * MiB;
    public const long Base = 56 * MiB;
    public const long LargeLetters = 24 * MiB;
    public const long RemoteSource = 8 * MiB;
    public const long Indexing = 8 * MiB;
    public const long FolderQueue = 8 * MiB;
    public const long ListingsAndJobs = 32 * MiB;

    private const long KiB = 1 << 10;
    private const long MiB = 1 << 20;
    private const long DefaultMaxConnections = 256;

    public static long Connections(string scheme) => DefaultMaxConnections * (scheme == "https" ? 384 : 256) * KiB;
}

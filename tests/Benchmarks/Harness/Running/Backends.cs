namespace Benchmarks.Running;

/// <summary>The servers on which workers are compared, with the words for them in a table's title and caption.</summary>
internal sealed record Backends(string TitleSuffix, string Description, bool IsCharted, Func<Bench, Job, Func<IBackend, Task<Sample>>, Task<Sample>> RunAsync)
{
    public static readonly Backends RealServers = new("", "S3 is MinIO over TLS, and SQS the emulator.", IsCharted: true, (bench, job, run) => bench.RunAsync(job, run));

    public static readonly Backends PlainHttp = new(", without TLS", StandIn.Description, IsCharted: false, (_, job, run) => StandIn.RunAsync(job, run, TimeSpan.Zero));
}

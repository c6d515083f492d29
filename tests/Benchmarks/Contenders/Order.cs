using System.Text.Json.Serialization;

namespace Benchmarks.Contenders;

/// <summary>What the harness asks of a contender. Each reads the parts it needs.</summary>
public sealed record Order
{
    public const string Bucket = "bench";
    public const string Region = "us-east-1";
    public const int PartSize = 8 << 20;
    public const int PartConcurrency = 4;

    public static string AccessKey => Environment.GetEnvironmentVariable("AWS_ACCESS_KEY_ID")!;

    public static string SecretKey => Environment.GetEnvironmentVariable("AWS_SECRET_ACCESS_KEY")!;

    public string S3Url { get; init; } = "";

    public string QueueUrl { get; init; } = "";

    /// <summary>A file's path or URL.</summary>
    public string Source { get; init; } = "";

    public int Size { get; init; }

    public int WarmUps { get; init; }

    public int Count { get; init; }

    public int Concurrency { get; init; } = 1;

    /// <summary>Optimises every method at its first call, for work too slow to repeat until tiered compilation has settled.</summary>
    public bool CompilesOnce { get; init; }

    public bool KeyFieldsLast { get; init; }

    /// <summary>A key for every call, made before the first so that it costs the call nothing.</summary>
    [JsonIgnore]
    public string[] Keys => [.. Enumerable.Range(0, WarmUps + Count).Select(Data.Noise.Name)];
}

namespace Benchmarks.Servers;

/// <summary>A bucket and a queue, for one run.</summary>
internal interface IBackend
{
    string S3Url { get; }

    string QueueUrl { get; }

    /// <summary>The messages that have not been deleted.</summary>
    Task<int> CountMessagesAsync();
}

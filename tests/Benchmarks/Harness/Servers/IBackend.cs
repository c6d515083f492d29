namespace Benchmarks.Servers;

/// <summary>A bucket and its queues, for one run.</summary>
internal interface IBackend
{
    string S3Url { get; }

    /// <summary>One for each route.</summary>
    IReadOnlyList<string> QueueUrls { get; }

    /// <summary>The messages that have not been deleted.</summary>
    Task<int> CountMessagesAsync();
}

namespace TransferWorker.Queues;

/// <summary>What a queue's name says of it. A folder follows SQS's rule.</summary>
internal static class QueueNames
{
    public static bool IsFifo(string address) => address.EndsWith(".fifo", StringComparison.Ordinal);
}

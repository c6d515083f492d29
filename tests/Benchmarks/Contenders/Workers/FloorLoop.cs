namespace Benchmarks.Contenders.Workers;

/// <summary>Receives and deletes, and stores nothing: the least that any worker on AWSSDK.SQS can cost.</summary>
internal static class FloorLoop
{
    public static async Task RunAsync(Order order)
    {
        using var sqs = SdkClients.Sqs(order);
        var heap = HeapReport.Start();
        await Polling.RunAsync(sqs, order.QueueUrl, messages => Polling.DeleteAsync(sqs, order.QueueUrl, messages));
        heap.PrintChange();
    }
}

using TransferWorker.Configuration;

namespace TransferWorker.Queues.Sqs;

internal enum SqsClient
{
    Tuned,
    Sdk,
}

/// <param name="Client">What sends the <see cref="IMessageCalls"/>.</param>
internal sealed record SqsOptions(SqsClient Client)
{
    public static SqsOptions Read(Section root) =>
        new(root.Choice("SqsClient", SqsClient.Tuned, [("tuned", SqsClient.Tuned), ("sdk", SqsClient.Sdk)]));
}

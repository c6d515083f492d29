namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Reads the body of a successful reply.</summary>
internal interface IReplyReader
{
    /// <exception cref="InvalidDataException">It is not what SQS sends.</exception>
    ValueTask ReadAsync(Stream body, long? length, CancellationToken cancellationToken);

    /// <summary>Takes back what a failed attempt has read. False if it is too late for that, and so for another attempt.</summary>
    bool TryUndo();
}

using Amazon.Runtime;
using Amazon.SQS.Model;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>Turns the failures of both clients into <see cref="QueueException"/>.</summary>
internal static class SqsErrors
{
    public static async Task<T> WrapAsync<T>(string url, Task<T> call, CancellationToken cancellationToken)
    {
        try
        {
            return await call;
        }
        catch (Exception failure)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw Explain(url, failure);
        }
    }

    public static QueueException Explain(string url, Exception failure)
    {
        var code = (failure as AmazonServiceException)?.ErrorCode;
        var prefix = code is null ? "" : $"{code}: ";
        var remedy = failure is QueueDoesNotExistException ? " Check the queue's URL, and that the credentials may use it." : "";
        return new QueueException($"{url}: {prefix}{failure.Message}{remedy}", failure)
        {
            IsQueueMissing = failure is QueueDoesNotExistException,
            RejectsMessage = failure is BatchRequestTooLongException or InvalidMessageContentsException || code is "InvalidParameterValue",
        };
    }
}

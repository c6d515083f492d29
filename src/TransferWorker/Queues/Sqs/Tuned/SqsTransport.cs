using System.Security.Cryptography;
using Storage.Common;
using Storage.Core.S3;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Signs one attempt, and sends it through the HTTP library.</summary>
internal sealed class SqsTransport(Uri endpoint, string region) : IDisposable
{
    public const int MaxConnections = 512;

    // A quiet queue's deletes are far apart, and a new TLS connection costs more than many calls.
    private static readonly TimeSpan IdleTimeout = TimeSpan.FromSeconds(45);

    private readonly RequestSigner _signer = new(region, "sqs");
    private readonly HttpMessageInvoker _invoker = new(CreateHandler());

    public Task<HttpResponseMessage> SendAsync(
        SqsRequest request, S3Credentials credentials, DateTimeOffset now, CancellationToken cancellationToken)
    {
        var message = request.StartMessage();
        message.RequestUri = endpoint;
        message.Content!.Headers.TryAddWithoutValidation("Content-Type", "application/x-amz-json-1.0");
        message.Headers.TryAddWithoutValidation("x-amz-target", request.Target);

        // Asks for the error codes that SQS has always used.
        message.Headers.TryAddWithoutValidation("x-amzn-query-mode", "true");

        Span<byte> hash = stackalloc byte[SHA256.HashSizeInBytes];
        SHA256.HashData(request.Body.Span, hash);
        _signer.Sign(message, Convert.ToHexStringLower(hash), credentials, now);
        return _invoker.SendAsync(message, cancellationToken);
    }

    public void Dispose() => _invoker.Dispose();

    private static SocketsHttpHandler CreateHandler()
    {
        var handler = HttpHandlers.Create(MaxConnections, connectTimeout: TimeSpan.FromSeconds(30), trustedRoots: null);
        handler.PooledConnectionIdleTimeout = IdleTimeout;
        return handler;
    }
}

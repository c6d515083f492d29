using System.Net;
using System.Runtime.CompilerServices;
using Amazon.Runtime;
using Amazon.Runtime.Internal;
using Storage.Common;
using Storage.Core.S3;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Sends a call by the SDK's rules: one retry of what may pass, after correcting the clock or the credentials.</summary>
internal sealed class SqsSender(SqsTransport transport, IS3CredentialsProvider provider, TimeProvider clock) : IDisposable
{
    /// <summary>The pipeline has its own deadlines and backoff. One retry covers a connection that closed while idle.</summary>
    public const int MaxRetries = 1;

    private static readonly TimeSpan RetryDelay = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan MaxClockSkew = TimeSpan.FromMinutes(4);

    // Asked only for its lists of codes and statuses, so that they stay the SDK's own.
    private static readonly Lazy<RetryPolicy> SdkRules = new(() => new StandardRetryPolicy(MaxRetries));

    private long _clockOffsetTicks;

    private DateTimeOffset ServiceTime => clock.GetUtcNow().AddTicks(Interlocked.Read(ref _clockOffsetTicks));

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask SendAsync(SqsRequest request, IReplyReader reader, CancellationToken cancellationToken)
    {
        S3Credentials? expired = null;
        for (var retries = 0; ; retries++)
        {
            var credentials = await provider.GetCredentialsAsync(expired, cancellationToken);
            var sentAt = ServiceTime;
            var isCorrected = false;
            try
            {
                using var response = await transport.SendAsync(request, credentials, sentAt, cancellationToken);
                if (response.IsSuccessStatusCode)
                {
                    var body = response.Content.ReadAsStream(cancellationToken);
                    await reader.ReadAsync(body, response.Content.Headers.ContentLength, cancellationToken);
                    return;
                }

                var refusal = await SqsRefusal.ReadAsync(response, cancellationToken);
                expired = HasExpired(refusal) ? credentials : null;
                isCorrected = TryCorrectClock(response, sentAt) || expired is not null;
                throw refusal;
            }
            catch (Exception failure)
            {
                request.WasInterrupted |= failure is not AmazonServiceException;
                if (!reader.TryUndo() || retries == MaxRetries || !(isCorrected || MayPass(failure, cancellationToken)))
                {
                    throw;
                }
            }

            await Task.Delay(RetryDelay * Random.Shared.NextDouble(), clock, cancellationToken);
        }
    }

    public void Dispose() => transport.Dispose();

    private static bool HasExpired(AmazonServiceException refusal) => refusal.ErrorCode is "ExpiredToken" or "ExpiredTokenException";

    private static bool MayPass(Exception failure, CancellationToken cancellationToken)
    {
        if (failure is not AmazonServiceException refusal)
        {
            return failure is InvalidDataException || NetworkFailures.Is(failure, cancellationToken);
        }

        var rules = SdkRules.Value;
        return rules.IsThrottlingError(refusal)
            || rules.IsServiceTimeoutError(refusal)
            || rules.HttpStatusCodesToRetryOn.Contains(refusal.StatusCode);
    }

    private bool TryCorrectClock(HttpResponseMessage response, DateTimeOffset sentAt)
    {
        var isDenial = response.StatusCode is HttpStatusCode.BadRequest or HttpStatusCode.Forbidden;
        if (!isDenial || response.Headers.Date is not { } date || (date - sentAt).Duration() < MaxClockSkew)
        {
            return false;
        }

        Interlocked.Exchange(ref _clockOffsetTicks, (date - clock.GetUtcNow()).Ticks);
        return true;
    }
}

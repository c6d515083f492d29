using System.Runtime.CompilerServices;
using System.Text;
using Storage.Common;
using Storage.Core.Keys;
using Storage.Core.S3.Signing;

namespace Storage.Core.S3.Http;

/// <summary>Sends a request until the store confirms it: retries, and corrects region, clock and credentials on the way.</summary>
internal sealed class S3Sender(S3ClientOptions options) : IDisposable
{
    private const int MaxCorrections = 3;

    private static readonly TimeSpan MaxRetryDelay = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan MaxClockSkew = TimeSpan.FromMinutes(4);

    private readonly HttpTransport _transport = new(options);
    private readonly BucketDirectory _buckets = new(options);
    private readonly ObjectPool<S3Request> _requests = new();
    private long _clockOffsetTicks;

    public S3ClientOptions Options => options;

    public PayloadProtection Protection { get; } = new(options);

    private DateTime StoreTime => options.TimeProvider.GetUtcNow().UtcDateTime.AddTicks(Interlocked.Read(ref _clockOffsetTicks));

    public S3Request CreateRequest(HttpMethod method, string bucket, ObjectKey key)
    {
        // An empty key would turn a call on an object into one on its bucket.
        if (key.Text.IsEmpty || Encoding.UTF8.GetByteCount(key.Text) > KeyTemplate.MaxKeyLength)
        {
            throw new ArgumentException($"A key has 1 to {KeyTemplate.MaxKeyLength} UTF-8 bytes.", nameof(key));
        }

        var request = CreateBucketRequest(method, bucket);
        request.Key = key;
        return request;
    }

    public S3Request CreateBucketRequest(HttpMethod method, string bucket)
    {
        ArgumentNullException.ThrowIfNull(bucket);
        var request = _requests.Take() ?? new S3Request(_requests, options.TimeProvider);
        request.Method = method;
        request.Bucket = bucket;
        return request;
    }

    /// <summary>Returns a successful reply, which the caller disposes.</summary>
    public ValueTask<S3Reply> SendAsync(S3Request request, CancellationToken cancellationToken) =>
        SendAsync(request, acceptedStatus: 0, cancellationToken);

    /// <summary>Returns a reply that is successful or has the accepted status. The caller disposes it.</summary>
    /// <param name="request">What to send.</param>
    /// <param name="acceptedStatus">A failing status that is an answer to this caller, such as 404; or 0.</param>
    /// <param name="cancellationToken">Ends the request.</param>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<S3Reply> SendAsync(S3Request request, int acceptedStatus, CancellationToken cancellationToken)
    {
        S3Credentials? expired = null;
        var attempts = 0;
        var corrections = 0;
        while (true)
        {
            var credentials = await options.Credentials.GetCredentialsAsync(expired, cancellationToken).ConfigureAwait(false);
            var address = _buckets.GetOrAdd(request.Bucket);
            var sentAt = StoreTime;
            S3Reply reply = default;
            S3Exception failure;
            try
            {
                var token = request.Silence.Start(options.SilenceTimeout, cancellationToken);
                reply = new S3Reply(await _transport.SendAsync(request, address, credentials, sentAt, token).ConfigureAwait(false));
                if (reply.Status != acceptedStatus && (!reply.IsSuccess || request.ExpectedRoot is not null))
                {
                    reply = await reply.ReadXmlAsync(request.Silence, token).ConfigureAwait(false);
                }

                if (reply.Status == acceptedStatus || IsConfirmed(reply, request))
                {
                    return reply;
                }

                failure = reply.ToException();
                var hasExpired = expired is null && MayMeanExpiry(failure);
                expired = hasExpired ? credentials : null;
                var isCorrected = TryCorrectRegion(reply, request, address) || TryCorrectClock(reply, sentAt) || hasExpired;
                reply.Dispose();
                if (isCorrected && corrections < MaxCorrections)
                {
                    corrections++;
                    continue;
                }
            }
            catch (Exception exception)
            {
                reply.Dispose();
                request.WasInterrupted = true;
                cancellationToken.ThrowIfCancellationRequested();
                if (request.File?.ReadFailure is { } unreadable)
                {
                    throw unreadable;
                }

                if (!NetworkFailures.Is(exception, cancellationToken))
                {
                    throw;
                }

                failure = HttpTransport.ToS3Exception(exception, options.SilenceTimeout);
            }
            finally
            {
                request.Silence.Stop();
            }

            attempts++;
            if (attempts >= options.MaxAttempts || !ShouldRetry(failure, request))
            {
                throw failure;
            }

            var delay = Backoff.After(attempts, options.RetryDelay, MaxRetryDelay);
            await Task.Delay(delay, options.TimeProvider, cancellationToken).ConfigureAwait(false);
        }
    }

    public async ValueTask<PresignedRequest> PresignAsync(S3Request request, TimeSpan lifetime, CancellationToken cancellationToken)
    {
        if (lifetime < TimeSpan.FromSeconds(1) || lifetime > TimeSpan.FromDays(7))
        {
            throw new ArgumentOutOfRangeException(
                nameof(lifetime), lifetime, "S3 lets a presigned URL live from one second to seven days.");
        }

        var credentials = await options.Credentials.GetCredentialsAsync(null, cancellationToken).ConfigureAwait(false);
        var address = _buckets.GetOrAdd(request.Bucket);
        var headers = request.Headers.Sorted.ToArray().ToDictionary();
        var url = new TextBuilder(stackalloc char[1024]);
        request.PayloadHash = SigV4Signer.UnsignedPayload;
        var signable = request.PrepareToSign(address, ref url);
        address.Signer.Presign(signable, credentials, StoreTime, lifetime);
        request.AppendQuery(ref url);
        var presigned = new PresignedRequest(url.ToString(), headers);
        url.Dispose();
        return presigned;
    }

    public void Dispose() => _transport.Dispose();

    private static bool IsConfirmed(S3Reply reply, S3Request request)
    {
        if (!reply.IsSuccess || request.ExpectedRoot != reply.Xml?.Name)
        {
            return false;
        }

        if (request.ExpectsETag && reply.Header("ETag") is null)
        {
            return false;
        }

        if (request.Crc32 is null)
        {
            return true;
        }

        var echoedCrc32 = reply.Header("x-amz-checksum-crc32");
        return echoedCrc32 is null || echoedCrc32 == request.Crc32;
    }

    // The reply to a HEAD has no body, so there an expired token is a bare 400.
    private static bool MayMeanExpiry(S3Exception failure) =>
        failure.Code is "ExpiredToken" or "TokenRefreshRequired" or "InvalidToken" or "InvalidTokenId" or "InvalidAccessKeyId"
            or "BadRequest";

    private static bool ShouldRetry(S3Exception failure, S3Request request)
    {
        // After either of these a multipart upload must start again from its creation.
        var isUploadLost = failure.Code == "NoSuchUpload"
            || (failure.Code == "ConditionalRequestConflict" && request.Method == HttpMethod.Post);
        return failure.IsTransient && !isUploadLost;
    }

    private bool TryCorrectRegion(S3Reply reply, S3Request request, BucketAddress address)
    {
        var region = reply.Header("x-amz-bucket-region") ?? reply.Xml?["Region"];
        if (reply.Status is not (301 or 307 or 400) || region is null || region == address.Region || !S3Rules.IsRegionName(region))
        {
            return false;
        }

        _buckets.SetRegion(request.Bucket, region);
        return true;
    }

    private bool TryCorrectClock(S3Reply reply, DateTime sentAt)
    {
        if (reply.Status != 403 || reply.DateHeader("Date") is not { } date || (date.UtcDateTime - sentAt).Duration() < MaxClockSkew)
        {
            return false;
        }

        Interlocked.Exchange(ref _clockOffsetTicks, (date - options.TimeProvider.GetUtcNow()).Ticks);
        return true;
    }
}

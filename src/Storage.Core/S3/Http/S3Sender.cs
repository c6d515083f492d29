using System.Runtime.CompilerServices;
using System.Text;
using Storage.Common;
using Storage.Core.Keys;
using Storage.Core.S3.Signing;

namespace Storage.Core.S3.Http;

/// <summary>Sends a request until the store confirms it: retries, and corrects region, clock and credentials on the way.</summary>
internal sealed class S3Sender(S3ClientOptions options) : IDisposable
{
    private const int MostCorrections = 3;

    private static readonly TimeSpan LongestDelay = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ToleratedSkew = TimeSpan.FromMinutes(4);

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
        (request.Method, request.Bucket) = (method, bucket);
        return request;
    }

    /// <summary>Returns a successful reply, which the caller disposes.</summary>
    /// <param name="request">What to send.</param>
    /// <param name="acceptedStatus">A failing status that is an answer to this caller, such as 404; or 0.</param>
    /// <param name="cancellationToken">Ends the request.</param>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<S3Reply> SendAsync(S3Request request, int acceptedStatus, CancellationToken cancellationToken)
    {
        S3Credentials? expired = null;
        for (int attempts = 0, corrections = 0; ;)
        {
            var credentials = await options.Credentials.GetCredentialsAsync(expired, cancellationToken).ConfigureAwait(false);
            var address = _buckets.Find(request.Bucket);
            var sentAt = StoreTime;
            S3Reply reply = default;
            S3Exception failure;
            try
            {
                var token = request.Silence.Start(options.SilenceTimeout, cancellationToken);
                reply = new S3Reply(await _transport.SendAsync(request, address, credentials, sentAt, token).ConfigureAwait(false));
                if (reply.Status != acceptedStatus && (!reply.IsSuccess || request.ExpectedRoot is not null))
                {
                    reply = await reply.WithXmlAsync(request.Silence, token).ConfigureAwait(false);
                }

                if (reply.Status == acceptedStatus || Confirms(reply, request))
                {
                    return reply;
                }

                failure = reply.ToException();
                var hasExpired = expired is null && MayMeanExpiry(failure);
                expired = hasExpired ? credentials : null;
                var isCorrected = TryCorrectRegion(reply, request, address) || TryCorrectClock(reply, sentAt) || hasExpired;
                reply.Dispose();
                if (isCorrected && corrections++ < MostCorrections)
                {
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

                failure = HttpTransport.Explain(exception, options.SilenceTimeout);
            }
            finally
            {
                request.Silence.Stop();
            }

            if (++attempts >= options.MaxAttempts || !IsWorthRepeating(failure, request))
            {
                throw failure;
            }

            await Task.Delay(Backoff.After(attempts, options.RetryDelay, LongestDelay), options.TimeProvider, cancellationToken).ConfigureAwait(false);
        }
    }

    public async ValueTask<PresignedRequest> PresignAsync(S3Request request, TimeSpan lifetime, CancellationToken cancellationToken)
    {
        if (lifetime < TimeSpan.FromSeconds(1) || lifetime > TimeSpan.FromDays(7))
        {
            throw new ArgumentOutOfRangeException(nameof(lifetime), lifetime, "S3 lets a presigned URL live from one second to seven days.");
        }

        var credentials = await options.Credentials.GetCredentialsAsync(null, cancellationToken).ConfigureAwait(false);
        var (address, headers) = (_buckets.Find(request.Bucket), request.Headers.Sorted.ToArray().ToDictionary());
        var url = new TextBuilder(stackalloc char[1024]);
        request.PayloadHash = SigV4Signer.UnsignedPayload;
        address.Signer.Presign(request.Address(address, ref url), credentials, StoreTime, lifetime);
        request.AppendQuery(ref url);
        var presigned = new PresignedRequest(url.ToString(), headers);
        url.Dispose();
        return presigned;
    }

    public void Dispose() => _transport.Dispose();

    private static bool Confirms(S3Reply reply, S3Request request) =>
        reply.IsSuccess
        && request.ExpectedRoot == reply.Xml?.Name
        && (!request.ExpectsETag || reply.Header("ETag") is not null)
        && (request.Crc32 is null || (reply.Header("x-amz-checksum-crc32") ?? request.Crc32) == request.Crc32);

    // The reply to a HEAD has no body, so there an expired token is a bare 400.
    private static bool MayMeanExpiry(S3Exception failure) =>
        failure.Code is "ExpiredToken" or "TokenRefreshRequired" or "InvalidToken" or "InvalidTokenId" or "InvalidAccessKeyId" or "BadRequest";

    // After either of these a multipart upload must start again from its creation.
    private static bool IsWorthRepeating(S3Exception failure, S3Request request) =>
        failure.IsTransient && failure.Code != "NoSuchUpload" && !(failure.Code == "ConditionalRequestConflict" && request.Method == HttpMethod.Post);

    private bool TryCorrectRegion(S3Reply reply, S3Request request, BucketAddress address)
    {
        var region = reply.Header("x-amz-bucket-region") ?? reply.Xml?["Region"];
        if (reply.Status is not (301 or 307 or 400) || region is null || region == address.Region || !S3Rules.IsRegionName(region))
        {
            return false;
        }

        _buckets.Place(request.Bucket, region);
        return true;
    }

    private bool TryCorrectClock(S3Reply reply, DateTime sentAt)
    {
        if (reply.Status != 403 || reply.DateHeader("Date") is not { } date || (date.UtcDateTime - sentAt).Duration() < ToleratedSkew)
        {
            return false;
        }

        Interlocked.Exchange(ref _clockOffsetTicks, (date - options.TimeProvider.GetUtcNow()).Ticks);
        return true;
    }
}

using System.Net;
using System.Text.RegularExpressions;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>Says what an HTTP status or a failed request means for the message.</summary>
internal static partial class HttpFailures
{
    private static readonly TimeSpan MaxRetryAfter = TimeSpan.FromHours(1);
    private static readonly TimeSpan DefaultRetryAfter = TimeSpan.FromSeconds(1);

    public static TransferException ForStatus(HttpResponseMessage response, SourceAddress address, bool hasLogin, TimeProvider clock)
    {
        var status = (int)response.StatusCode;
        if (MayRefuseOurLogin(status, address, hasLogin))
        {
            var detail = $"{address} answered HTTP {status}. Check the source's credentials.";

            // Quick retries of a wrong password could lock the account.
            return new TransferException(new Failure(FailureKind.Transient, Stage.Source, Reason.Forbidden, detail)
            {
                IsSourceDown = status == 407 || (status == 401 && hasLogin),
                WasRetried = true,
            });
        }

        var (kind, reason, remedy) = status switch
        {
            404 or 410 => (FailureKind.Permanent, Reason.NotFound, ""),
            403 when S3Host().IsMatch(address.Host) => (
                FailureKind.Permanent,
                Reason.Forbidden,
                " The worker does not sign https:// URLs. "
                + "If the object is private, name it as s3://bucket/key; if the URL is signed, it may have expired."),
            401 or 403 =>
                (FailureKind.Permanent, Reason.Forbidden, " Check the source's credentials, and whether a signed URL has expired."),
            429 => (FailureKind.Transient, Reason.Throttled, " Lower the source's MaxConcurrency."),
            202 or 408 or 409 or 421 or 423 or 425 or >= 500 => (FailureKind.Transient, Reason.Unavailable, ""),
            _ => (FailureKind.Permanent, Reason.Rejected, " Only a 200 carries a whole file."),
        };
        var failure = new Failure(kind, Stage.Source, reason, $"{address} answered HTTP {status}.{remedy}")
        {
            RetryAfter = status is 429 or 503 ? ReadRetryAfter(response, clock) : TimeSpan.Zero,
        };
        return new TransferException(failure);
    }

    public static TransferException ForException(Exception exception, SourceAddress address, TimeSpan timeout) => exception switch
    {
        { InnerException: TransferException refusal } => refusal,
        OperationCanceledException => Transient(Reason.Timeout, $"{address} did not answer in {timeout.TotalSeconds} s."),

        // The runtime's own text would quote the reply, which may echo our URL or headers.
        HttpRequestException { HttpRequestError: HttpRequestError.InvalidResponse } =>
            Transient(Reason.Unavailable, $"{address} did not answer in valid HTTP."),
        _ => Unreachable(exception, address),
    };

    /// <summary>A URL that carries its own permission is refused for its own sake: waiting does not make a signature younger.</summary>
    private static bool MayRefuseOurLogin(int status, SourceAddress address, bool hasLogin)
    {
        var url = address.Url!.OriginalString;
        return status switch
        {
            407 => true,
            401 or 403 when hasLogin => !Signature().IsMatch(url),
            401 => !url.Contains('?', StringComparison.Ordinal),
            _ => false,
        };
    }

    private static TransferException Unreachable(Exception exception, SourceAddress address)
    {
        var detail = $"{address} cannot be reached. {exception.GetBaseException().Message}";
        var hasNoConnection = (exception as HttpRequestException)?.HttpRequestError
            is HttpRequestError.NameResolutionError or HttpRequestError.ConnectionError
            or HttpRequestError.SecureConnectionError or HttpRequestError.ProxyTunnelError;
        return new TransferException(new Failure(FailureKind.Transient, Stage.Source, Reason.Unavailable, detail)
        {
            IsSourceDown = hasNoConnection,
        });
    }

    private static TransferException Transient(Reason reason, string detail) => TransferException.Transient(Stage.Source, reason, detail);

    public static TimeSpan ReadRetryAfter(HttpResponseMessage response, TimeProvider clock)
    {
        var header = response.Headers.RetryAfter;
        var wait = response.StatusCode == HttpStatusCode.TooManyRequests ? DefaultRetryAfter : TimeSpan.Zero;
        if (header?.Delta is { } delta)
        {
            wait = delta;
        }
        else if (header?.Date is { } date)
        {
            // By the server's own clock, if it sends one, as ours may differ.
            var now = response.Headers.Date ?? clock.GetUtcNow();
            wait = date - now;
        }

        return TimeSpan.FromTicks(Math.Clamp(wait.Ticks, 0, MaxRetryAfter.Ticks));
    }

    [GeneratedRegex(@"(^|\.)s3([.-][a-z0-9.-]+)?\.amazonaws\.com(\.cn)?\z", RegexOptions.ExplicitCapture)]
    private static partial Regex S3Host();

    [GeneratedRegex(@"[?&_-](sig|signature|expires|token|hmac)_*=", RegexOptions.ExplicitCapture | RegexOptions.IgnoreCase)]
    private static partial Regex Signature();
}

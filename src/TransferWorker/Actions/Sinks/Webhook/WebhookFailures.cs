using TransferWorker.Model;
using TransferWorker.Sources.Http;

namespace TransferWorker.Actions.Sinks.Webhook;

/// <summary>Says whose fault a receiver's answer is. No failure shows more of the URL than its host, as the rest may be a secret.</summary>
internal static class WebhookFailures
{
    public static TransferException ForStatus(HttpResponseMessage response, Uri url, TimeProvider clock)
    {
        var status = (int)response.StatusCode;
        var (kind, reason, remedy) = status switch
        {
            < 400 => (FailureKind.Outage, Reason.Rejected, " A redirect is not followed. Put the final URL in Destination."),
            401 or 403 or 407 => (FailureKind.Outage, Reason.Forbidden, " Check that it has the route's secret, and that the clocks agree."),
            404 or 405 or 410 => (FailureKind.Outage, Reason.NotFound, " Check the path in Destination."),
            429 => (FailureKind.Outage, Reason.Throttled, ""),
            409 or 423 or 425 => (FailureKind.Transient, Reason.Busy, ""),
            408 or 421 or >= 500 => (FailureKind.Outage, Reason.Unavailable, ""),
            413 => (FailureKind.Permanent, Reason.TooLarge, " Raise its limit on the size of a request."),
            _ => (FailureKind.Permanent, Reason.Rejected, " Its own log may say what it objects to."),
        };
        return new TransferException(new Failure(kind, Stage.Store, reason, $"The receiver at {url.Authority} answered HTTP {status}.{remedy}")
        {
            // An application gives these for a single message too.
            MayBeAboutKey = status is 403 or 404 or 500,
            RetryAfter = status is 429 or 503 ? HttpFailures.ReadRetryAfter(response, clock) : TimeSpan.Zero,
        });
    }

    public static TransferException ForException(Exception exception, WebhookSettings settings)
    {
        var receiver = $"The receiver at {settings.Url.Authority}";
        return exception switch
        {
            OperationCanceledException => TransferException.Outage(Reason.Timeout, $"{receiver} did not answer in {settings.Timeout.TotalSeconds} s."),

            // The runtime's own text would quote the reply, which may echo our URL.
            HttpRequestException { HttpRequestError: HttpRequestError.InvalidResponse } =>
                TransferException.Outage(Reason.Unavailable, $"{receiver} did not answer in valid HTTP."),
            _ => TransferException.Outage(Reason.Unavailable, $"{receiver} cannot be reached. {exception.GetBaseException().Message.TrimEnd('.')}."),
        };
    }
}

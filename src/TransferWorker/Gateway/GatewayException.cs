using Microsoft.AspNetCore.Http;
using TransferWorker.Model;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>A request that ends in an error status. The message is for the client.</summary>
internal sealed class GatewayException(int status, string detail) : Exception(detail)
{
    /// <summary>What nginx logs for a client that hung up.</summary>
    public const int ClientGone = 499;

    public int Status => status;

    /// <summary>What only the operator is told.</summary>
    public string? Cause { get; private init; }

    public static GatewayException BadRequest(string detail) => new(Status400BadRequest, detail);

    public static GatewayException NotFound() => new(Status404NotFound, "There is no file with this key.");

    public static GatewayException From(Exception exception) => exception switch
    {
        GatewayException known => known,
        TimeoutException => new(Status503ServiceUnavailable, "All buffers are in use. Try again shortly."),
        BadHttpRequestException malformed => new(malformed.StatusCode, malformed.Message),
        _ => From(Failure.From(exception, Stage.Store)),
    };

    private static GatewayException From(Failure failure) => failure switch
    {
        { Reason: Reason.Internal } =>
            WithPrivateCause(failure, Status500InternalServerError, "The gateway failed. Its log has the cause."),
        { Stage: Stage.Notify } =>
            WithPrivateCause(failure, Status503ServiceUnavailable, "The file is stored, but could not be announced. Send it again later."),
        { Reason: Reason.TooLarge } => new(Status413PayloadTooLarge, failure.Detail),
        { Reason: Reason.UnexpectedType } => new(Status415UnsupportedMediaType, failure.Detail),
        { Reason: Reason.Collision } => new(Status409Conflict, failure.Detail),
        { Stage: Stage.Image, Reason: not Reason.Unavailable } => new(Status422UnprocessableEntity, failure.Detail),
        { Stage: Stage.Source, Reason: Reason.Timeout } => new(Status408RequestTimeout, failure.Detail),
        { Stage: Stage.Source } => BadRequest(failure.Detail),
        { Stage: Stage.Message } =>
            BadRequest($"{failure.Detail} Templates read the query, and the form's fields that come before the file."),
        { Kind: FailureKind.Permanent } => WithPrivateCause(
            failure,
            Status400BadRequest,
            "The store refuses this key or its metadata. A name in it may be too long, or be both a file's and a folder's."),
        _ => WithPrivateCause(failure, Status503ServiceUnavailable, "The request cannot be carried out now. Try again later."),
    };

    private static GatewayException WithPrivateCause(Failure failure, int status, string detail) =>
        new(status, detail) { Cause = failure.Detail };
}

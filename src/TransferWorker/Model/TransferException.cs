namespace TransferWorker.Model;

/// <summary>Carries a <see cref="Model.Failure"/> out of the stage that met it.</summary>
internal sealed class TransferException(Failure failure) : Exception(failure.Detail)
{
    public Failure Failure => failure;

    public static TransferException Transient(Stage stage, Reason reason, string detail) =>
        new(new Failure(FailureKind.Transient, stage, reason, detail));

    public static TransferException Permanent(Stage stage, Reason reason, string detail) =>
        new(new Failure(FailureKind.Permanent, stage, reason, detail));

    public static TransferException Deferred(Reason reason, string detail, TimeSpan retryAfter = default) =>
        new(new Failure(FailureKind.Deferred, Stage.Source, reason, detail) { RetryAfter = retryAfter });

    public static TransferException Outage(Reason reason, string detail) =>
        new(new Failure(FailureKind.Outage, Stage.Store, reason, detail));

    public static TransferException BadMessage(string detail) => Permanent(Stage.Message, Reason.BadMessage, detail);

    public static TransferException BadUrl(string remedy) => BadMessage($"The source is not a usable URL. {remedy}");

    public static TransferException TooLarge(long maxSize, string setting = "MaxSize") =>
        Permanent(Stage.Source, Reason.TooLarge, $"It is larger than the route's {setting} of {maxSize} bytes. Raise {setting} to take it.");
}

using TransferWorker.Model;

namespace TransferWorker.Sources.Files;

/// <summary>Turns the file system's exceptions into failures.</summary>
internal static class FileFailures
{
    /// <summary>An exception of any other kind is returned as it is.</summary>
    public static Exception Explain(Exception exception, SourceAddress address) => exception switch
    {
        // Decoding a listed name that is not UTF-8 leaves replacement characters in it.
        FileNotFoundException when address.Path.Contains('\uFFFD', StringComparison.Ordinal) =>
            Permanent(Reason.Unsupported, $"{address} has a name that is not UTF-8. Rename it."),
        FileNotFoundException or DirectoryNotFoundException => Permanent(Reason.NotFound, $"{address} does not exist."),
        UnauthorizedAccessException => Permanent(Reason.Forbidden, $"{address} may not be read by the worker's user."),
        NotSupportedException =>
            Permanent(Reason.Unsupported, $"{address} is not a regular file. To transfer a folder, end its URL in a slash."),
        IOException => TransferException.Transient(Stage.Source, Reason.Unavailable, exception.Message),
        _ => exception,
    };

    private static TransferException Permanent(Reason reason, string detail) => TransferException.Permanent(Stage.Source, reason, detail);
}

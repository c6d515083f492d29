namespace TransferWorker.Configuration;

/// <summary>A wrong command line or configuration. The message is for the user, and the exit status is 2.</summary>
internal sealed class UsageException(string message) : Exception(message);

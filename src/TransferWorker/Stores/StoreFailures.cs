using TransferWorker.Model;

namespace TransferWorker.Stores;

internal static class StoreFailures
{
    /// <summary>Transient, since the next attempt finds the key free and writes it.</summary>
    public static TransferException Vanished(string location) =>
        TransferException.Transient(Stage.Store, Reason.Changed, $"{location} was deleted before its size and type could be read.");
}

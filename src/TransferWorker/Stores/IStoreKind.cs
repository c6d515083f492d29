using TransferWorker.Configuration;

namespace TransferWorker.Stores;

/// <summary>A kind of store, as a route's <c>Destination</c> names it.</summary>
internal interface IStoreKind
{
    /// <summary>Null if the text names no store of this kind.</summary>
    /// <exception cref="FormatException">It does, but is malformed.</exception>
    Destination? TryParse(string text, Section section);
}

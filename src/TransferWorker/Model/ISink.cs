namespace TransferWorker.Model;

/// <summary>Where a route's items end. Failures are <see cref="TransferException"/>.</summary>
internal interface ISink
{
    /// <summary>Writes an item and adds the result to the receipt, or leaves a <see cref="Hold"/> there and finishes later.</summary>
    /// <remarks>It may be called again for the same item, and that must do no harm.</remarks>
    ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken);

    /// <summary>Says where an item would be written, and fails as writing would if it has no such place.</summary>
    string Describe(in Item item);

    /// <summary>Tries the destination without leaving anything there.</summary>
    Task ProbeAsync(CancellationToken cancellationToken);
}

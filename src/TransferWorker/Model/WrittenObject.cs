namespace TransferWorker.Model;

/// <summary>An object that was written, or found there. A fact is null where it is not known, or does not apply.</summary>
/// <param name="Key">Its destination's prefix included. Null for a log's rows in an index.</param>
/// <param name="Result">Whether it was stored or skipped.</param>
internal sealed record WrittenObject(string? Key, Completion Result)
{
    /// <summary>Its bytes in the store, also if it was skipped.</summary>
    public long? Size { get; init; }

    public string? ContentType { get; init; }

    /// <summary>Set where a sink had to compute it.</summary>
    public byte[]? Sha256 { get; init; }

    /// <summary>The name of its entry under <c>Renditions</c>.</summary>
    public string? Rendition { get; init; }

    /// <summary>An image's pixels, as it is shown: after any turning.</summary>
    public int? Width { get; init; }

    /// <inheritdoc cref="Width"/>
    public int? Height { get; init; }
}

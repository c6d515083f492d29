using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>Reads files for one entry under <c>Sources</c>. Failures are <see cref="TransferException"/>.</summary>
internal interface ISource : IDisposable
{
    /// <summary>Opens an address that the entry's prefix allows.</summary>
    ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken);

    /// <summary>Tries what can be tried without a file's name, and says what it found.</summary>
    Task<Proof> CheckAsync(CancellationToken cancellationToken);
}

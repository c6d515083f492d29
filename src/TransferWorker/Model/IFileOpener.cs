namespace TransferWorker.Model;

internal interface IFileOpener
{
    /// <summary>The caller disposes the stream.</summary>
    ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken);
}

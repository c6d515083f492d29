namespace TransferWorker.Model;

internal interface IFileOpener
{
    /// <summary>The caller disposes the stream. With a turn that it has waited for, it passes the host's line.</summary>
    ValueTask<SourceStream> OpenAsync(SourceAddress address, ITurn? turn, CancellationToken cancellationToken);
}

namespace TransferWorker.Queues.Folder;

/// <summary>Chooses the files of the next window. Successive scans make a pass, in which every file that may be received has a turn.</summary>
internal interface IFolderScanner
{
    ScanResult Scan(DateTime now);
}

/// <param name="Files">Each group's files are in order, and start with its oldest.</param>
/// <param name="Listed">How many messages the folder has.</param>
internal sealed record ScanResult(IReadOnlyList<MessageFile> Files, int Listed);

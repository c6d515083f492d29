namespace TransferWorker.Queues.Folder;

internal sealed record FolderIndexLimits
{
    /// <summary>How many files one scan takes.</summary>
    public int WindowSize { get; init; } = 10_000;

    /// <summary>How many retries may go ahead of a window's other files.</summary>
    public int RetriesPerWindow { get; init; } = 1_000;

    /// <summary>A folder with no more messages than this is cheap enough to list at every poll.</summary>
    public int SmallFolder { get; init; } = 1_000;
}

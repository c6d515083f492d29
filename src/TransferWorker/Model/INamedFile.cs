namespace TransferWorker.Model;

/// <summary>A <see cref="SourceStream"/> whose source may give the file another name than the one it was asked for.</summary>
internal interface INamedFile
{
    /// <summary>The value of <c>{$served}</c>: one name, with no folder.</summary>
    string GetServedName();
}

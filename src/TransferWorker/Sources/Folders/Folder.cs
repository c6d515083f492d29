using TransferWorker.Model;

namespace TransferWorker.Sources.Folders;

/// <summary>A folder that a walk has found, and the way by which it came there.</summary>
internal sealed record Folder(SourceAddress Address, Folder? Parent, bool IsLink)
{
    public long Id { get; set; }

    /// <summary>For a link, the real path of the folder that holds it.</summary>
    public string? RealParent { get; set; }

    public bool RepeatsAnId => Id != 0 && Parent is not null && Parent.IsOrLiesIn(Id);

    private bool IsOrLiesIn(long id) => Id == id || (Parent is not null && Parent.IsOrLiesIn(id));
}

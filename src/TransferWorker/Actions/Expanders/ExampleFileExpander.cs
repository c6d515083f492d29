using TransferWorker.Model;

namespace TransferWorker.Actions.Expanders;

/// <summary>For a dry run: turns a folder into one made-up file, so that nothing is listed.</summary>
internal sealed class ExampleFileExpander : IExpander
{
    public const string RelativePath = "a/b.jpg";

    public bool CanExpand(in Item item) => item.Kind == ItemKind.Folder;

    public Expansion Expand(in Item item)
    {
        var folder = item.Address!;
        return Expansion.Of(item with { Kind = ItemKind.File, Address = folder with { Path = folder.Path + RelativePath }, Folder = folder });
    }
}

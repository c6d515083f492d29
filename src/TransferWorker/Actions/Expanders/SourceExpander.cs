using Storage.Core.Keys;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Actions.Expanders;

/// <summary>Turns a message into the file or folder that the route's <c>Source</c> names.</summary>
internal sealed class SourceExpander(RouteSettings route, SourceKinds kinds, AllowList allowList, OutputArea? area) : IExpander
{
    private static readonly TextTemplate WholeElement = new("{$item}");

    public bool CanExpand(in Item item) => item.Kind == ItemKind.Message;

    public Expansion Expand(in Item item)
    {
        var source = route.HasDefaultSource && item.Element is { Json.Span: [(byte)'"', ..] } ? WholeElement : route.Source;
        if (source.ReadsJson)
        {
            MessageTemplates.RequireJson(item.Message);
        }

        if (!source.TryRender(item.Input, out var url, out var error))
        {
            throw Explain(error, item);
        }

        var address = kinds.ParseAddress(url);
        if (address.IsFolder)
        {
            RequireIntendedFolder(source, url, item);
            area?.RefuseFolder(address);
        }

        // Before any key is built, so that a refused source is reported as that.
        allowList.Require(address);
        return Expansion.Of(item with { Kind = address.IsFolder ? ItemKind.Folder : ItemKind.File, Address = address });
    }

    private static TransferException Explain(TemplateError error, in Item item) =>
        item.Element is not null && error.Problem == TemplateProblem.MissingValue
            ? TransferException.BadMessage($"Source: there is no value for {error.Placeholder}. Send one, or set Source to the item's URL, as in \"{{$item.href}}\".")
            : MessageTemplates.Explain("Source", error, item.Input);

    private static TransferException NamesNoFile(string cause) =>
        TransferException.BadMessage($"Source: {cause}, so it names no file. To name a folder, send its path with a slash at the end.");

    /// <summary>A file's name that is missing must not turn into all the files beside it.</summary>
    private static void RequireIntendedFolder(TextTemplate source, string url, in Item item)
    {
        if (source.FindEmptyPlaceholder(item.Input) is { } placeholder)
        {
            throw NamesNoFile($"{placeholder} is empty");
        }

        if (!url.AsSpan().TrimEnd().EndsWith('/'))
        {
            throw NamesNoFile("the URL has no path");
        }
    }
}

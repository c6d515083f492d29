using System.Runtime.CompilerServices;
using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Folders;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.Expanders;

/// <summary>Turns a folder into the files below it, as they are listed.</summary>
internal sealed class FolderExpander(RouteSettings route, AllowList allowList, ILogger<FolderExpander> log) : IExpander
{
    public bool CanExpand(in Item item) => item.Kind == ItemKind.Folder;

    public Expansion Expand(in Item item)
    {
        var source = allowList.Require(item.Address!);
        if (source.Reader is not IFolderSource reader)
        {
            throw TransferException.Permanent(Stage.Source, Reason.Unsupported, $"{item.Address} is a folder, which its source cannot list.");
        }

        return Expansion.Of(new FileList(item, reader, source.Settings.MaxConcurrency, route, allowList, log));
    }

    private sealed class FileList(
        Item folder, IFolderSource reader, int maxConcurrency, RouteSettings route, AllowList allowList, ILogger log)
        : IItemList
    {
        private readonly SourceAddress _root = folder.Address!;

        public int MaxConcurrency => maxConcurrency;

        public async IAsyncEnumerable<Item> ListAsync([EnumeratorCancellation] CancellationToken cancellationToken)
        {
            var walk = new TreeWalk(reader, _root, route.Files, link => log.LinkSkipped(route.Name, link.ToString()));
            await foreach (var (address, problem) in walk.FindAsync(cancellationToken))
            {
                var refusal = allowList.Allows(address) ? null : AllowList.NotAllowed(address).Failure;
                yield return folder with { Kind = ItemKind.File, Address = address, Folder = _root, Problem = problem ?? refusal };
            }
        }

        public void ReportFailure(in Item item, Failure failure) =>
            log.FileFailed(route.Name, item.Message.Received.Id, item.Address!.ToString(), failure.Label, failure.Detail);

        public void ReportEmpty() => log.NothingInFolder(route.Name, _root.ToString());

        public string Describe(ListFailure failure)
        {
            var example = failure.Item.Address!.Path[_root.Path.Length..];
            return $"{failure.FailedCount} of {failure.TotalCount} files below {_root} failed, such as {example}: {failure.Failure.Detail}";
        }
    }
}

using System.Runtime.CompilerServices;
using System.Text;
using Storage.Core.Keys;
using Storage.Core.S3;
using TransferWorker.Model;

namespace TransferWorker.Sources.S3;

/// <summary>Reads from S3, through the same clients that write to it.</summary>
internal sealed class S3Source(SourceSettings settings, IS3Clients clients, TimeProvider clock) : IFolderSource
{
    public bool ListsWholeTree => true;

    public async ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        if (address.Path.Length == 0 || Encoding.UTF8.GetByteCount(address.Path) > KeyTemplate.MaxKeyLength)
        {
            throw TransferException.BadMessage($"{address} does not name an object: a key has 1 to {KeyTemplate.MaxKeyLength} bytes.");
        }

        var client = clients.For(address.Host);
        try
        {
            var options = new GetOptions { VersionId = address.VersionId };
            var download = await client.GetAsync(address.Host, address.Path, options, cancellationToken);
            return new S3SourceStream(client, address, download, settings, clock);
        }
        catch (S3Exception refusal)
        {
            throw new TransferException(S3ReadFailures.Explain(refusal, address));
        }
    }

    public async IAsyncEnumerable<FolderEntry> ListAsync(SourceAddress folder, [EnumeratorCancellation] CancellationToken cancellationToken)
    {
        var listing = clients.For(folder.Host).ListAsync(folder.Host, new ListOptions { Prefix = folder.Path }, cancellationToken);
        await using var objects = listing.GetAsyncEnumerator(cancellationToken);
        if (!await MoveNextAsync(objects, folder))
        {
            // S3 has no empty folders, and a mistyped prefix must not pass for one.
            throw TransferException.Permanent(Stage.Source, Reason.NotFound, $"{folder} holds no object.");
        }

        do
        {
            var listed = objects.Current;
            var isFolderMarker = listed.Length == 0 && listed.Key.EndsWith('/');
            if (!isFolderMarker)
            {
                yield return new FolderEntry(listed.Key[folder.Path.Length..], EntryKind.File);
            }
        }
        while (await MoveNextAsync(objects, folder));
    }

    public Task<Proof> CheckAsync(CancellationToken cancellationToken) =>
        settings.Prefix.Root is { } root
            ? S3SourceCheck.RunAsync(clients.For(root.Host), root, cancellationToken)
            : Task.FromResult(new Proof("any bucket that the credentials may read", "anything, as it names no bucket"));

    public void Dispose()
    {
    }

    private static async ValueTask<bool> MoveNextAsync(IAsyncEnumerator<ListedObject> objects, SourceAddress folder)
    {
        try
        {
            return await objects.MoveNextAsync();
        }
        catch (S3Exception refusal)
        {
            throw new TransferException(S3ReadFailures.Explain(refusal, folder));
        }
    }
}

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

    public async Task<string> CheckAsync(CancellationToken cancellationToken)
    {
        if (settings.Prefix.Root is not { } root)
        {
            return "any bucket that the credentials may read";
        }

        try
        {
            var key = $"{root.Path}/transfer-worker-probe".TrimStart('/');
            var download = await clients.For(root.Host).GetAsync(root.Host, key, default, cancellationToken);
            download.Dispose();
        }
        catch (S3Exception refusal) when (refusal.Code == "AccessDenied")
        {
            return "answers, but without s3:ListBucket the right to read cannot be confirmed";
        }
        catch (S3Exception refusal) when (refusal.Code != "NoSuchKey")
        {
            throw new TransferException(S3ReadFailures.Explain(refusal, root));
        }
        catch (S3Exception)
        {
            // The expected answer: we may look, and nothing is there.
        }

        return "readable";
    }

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

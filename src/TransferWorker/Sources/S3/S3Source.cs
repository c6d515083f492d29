using System.Text;
using Storage.Core.Keys;
using Storage.Core.S3;
using TransferWorker.Configuration;
using TransferWorker.Pipeline;
using TransferWorker.Stores;

namespace TransferWorker.Sources.S3;

/// <summary>Reads from S3, through the same clients that write to it.</summary>
internal sealed class S3Source(SourceSettings settings, S3Clients clients, TimeProvider clock) : ISource
{
    public async ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        if (address.Path.Length == 0 || Encoding.UTF8.GetByteCount(address.Path) > KeyTemplate.MaxKeyLength)
        {
            throw Failure.BadMessage($"{address} does not name an object: a key has 1 to {KeyTemplate.MaxKeyLength} bytes.");
        }

        var client = clients.For(address.Host);
        try
        {
            var download = await client.GetAsync(address.Host, address.Path, new GetOptions { VersionId = address.VersionId }, cancellationToken);
            return new S3SourceStream(client, address, download, settings, clock);
        }
        catch (S3Exception refusal)
        {
            throw new TransferException(S3Failures.OfRead(refusal, address));
        }
    }

    public async Task<string> CheckAsync(CancellationToken cancellationToken)
    {
        if (settings.Prefix.Root is not { } root)
        {
            return "any bucket that the credentials may read";
        }

        try
        {
            (await clients.For(root.Host).GetAsync(root.Host, $"{root.Path}/transfer-worker-probe".TrimStart('/'), default, cancellationToken)).Dispose();
        }
        catch (S3Exception refusal) when (refusal.Code == "AccessDenied")
        {
            return "answers, but without s3:ListBucket the right to read cannot be confirmed";
        }
        catch (S3Exception refusal) when (refusal.Code != "NoSuchKey")
        {
            throw new TransferException(S3Failures.OfRead(refusal, root));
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
}

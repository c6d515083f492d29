using Storage.Core.S3;
using TransferWorker.Model;

namespace TransferWorker.Sources.S3;

/// <summary>Proves that a prefix can be read, by opening one of its objects.</summary>
internal static class S3SourceCheck
{
    public static async Task<Proof> RunAsync(S3Client client, SourceAddress root, CancellationToken cancellationToken)
    {
        var prefix = $"{root.Path}/".TrimStart('/');
        string? key;
        try
        {
            key = await FindFirstKeyAsync(client, root.Host, prefix, cancellationToken);
        }
        catch (S3Exception refusal) when (refusal.Code == "AccessDenied")
        {
            // A role that may only get objects is refused in the same words as one that may do nothing.
            return new Proof("answers", "that any object may be read. Listing gave AccessDenied, and folders need s3:ListBucket");
        }
        catch (S3Exception refusal)
        {
            throw new TransferException(S3ReadFailures.Explain(refusal, root));
        }

        if (key is null)
        {
            return new Proof("can be listed", "s3:GetObject, as it holds no object");
        }

        try
        {
            using var download = await client.GetAsync(root.Host, key, default, cancellationToken);
            return new Proof("can be listed, and its first object read");
        }
        catch (S3Exception refusal)
        {
            return new Proof("can be listed", $"s3:GetObject. Its first object, {key}, gave {refusal.Code}");
        }
    }

    private static async Task<string?> FindFirstKeyAsync(S3Client client, string bucket, string prefix, CancellationToken cancellationToken)
    {
        var listing = client.ListAsync(bucket, new ListOptions { Prefix = prefix }, cancellationToken);
        return await listing.Select(listed => listed.Key).FirstOrDefaultAsync(cancellationToken);
    }
}

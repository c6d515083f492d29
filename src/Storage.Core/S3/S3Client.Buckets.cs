using System.Text;
using Storage.Core.S3.Http;

namespace Storage.Core.S3;

public sealed partial class S3Client
{
    /// <summary>Creates a bucket in the client's region. One that is already yours is no error.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>A task that completes once the store has confirmed.</returns>
    public async Task CreateBucketAsync(string bucket, CancellationToken cancellationToken = default)
    {
        using var request = _sender.CreateBucketRequest(HttpMethod.Put, bucket);

        // S3 refuses its first region's name here.
        if (_sender.Options.Region is not ("us-east-1" or "auto") and var region)
        {
            PayloadProtection.AttachXml(request, Encoding.UTF8.GetBytes(
                $"<CreateBucketConfiguration xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\"><LocationConstraint>{region}</LocationConstraint></CreateBucketConfiguration>"));
        }

        try
        {
            (await _sender.SendAsync(request, 0, cancellationToken).ConfigureAwait(false)).Dispose();
        }
        catch (S3Exception refusal) when (refusal.Code == "BucketAlreadyOwnedByYou")
        {
            // Also what a retry hears after a lost reply.
        }
    }

    /// <summary>Says whether a bucket exists. One that exists but is closed to these credentials throws, with status 403.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>Whether it exists.</returns>
    public Task<bool> BucketExistsAsync(string bucket, CancellationToken cancellationToken = default) => FindsBucketAsync(HttpMethod.Head, bucket, cancellationToken);

    /// <summary>Deletes an empty bucket. One that does not exist is no error.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>A task that completes once the store has confirmed.</returns>
    public Task DeleteBucketAsync(string bucket, CancellationToken cancellationToken = default) => FindsBucketAsync(HttpMethod.Delete, bucket, cancellationToken);

    private async Task<bool> FindsBucketAsync(HttpMethod method, string bucket, CancellationToken cancellationToken)
    {
        using var request = _sender.CreateBucketRequest(method, bucket);
        using var reply = await _sender.SendAsync(request, 404, cancellationToken).ConfigureAwait(false);
        return reply.IsSuccess;
    }
}

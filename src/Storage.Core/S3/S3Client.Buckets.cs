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
        AccountFields.RemoveFrom(request);

        // S3 refuses its first region's name here.
        var region = _sender.Options.Region;
        if (region is not ("us-east-1" or "auto"))
        {
            var xml = "<CreateBucketConfiguration xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">"
                + $"<LocationConstraint>{region}</LocationConstraint></CreateBucketConfiguration>";
            PayloadProtection.AttachXml(request, Encoding.UTF8.GetBytes(xml));
        }

        try
        {
            using var reply = await _sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
        }
        catch (S3Exception refusal) when (refusal.Code == "BucketAlreadyOwnedByYou")
        {
            // A retry after a lost reply gets this too.
        }
    }

    /// <summary>Says whether a bucket exists. One that exists but is closed to these credentials throws, with status 403.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>Whether it exists.</returns>
    public async Task<bool> BucketExistsAsync(string bucket, CancellationToken cancellationToken = default)
    {
        using var request = _sender.CreateBucketRequest(HttpMethod.Head, bucket);
        using var reply = await _sender.SendAsync(request, acceptedStatus: 404, cancellationToken).ConfigureAwait(false);
        return reply.IsSuccess;
    }

    /// <summary>Deletes an empty bucket. One that does not exist is no error.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>A task that completes once the store has confirmed.</returns>
    public async Task DeleteBucketAsync(string bucket, CancellationToken cancellationToken = default)
    {
        using var request = _sender.CreateBucketRequest(HttpMethod.Delete, bucket);
        using var reply = await _sender.SendAsync(request, acceptedStatus: 404, cancellationToken).ConfigureAwait(false);
    }
}

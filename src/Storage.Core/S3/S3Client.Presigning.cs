using System.Globalization;
using Storage.Common;

namespace Storage.Core.S3;

public sealed partial class S3Client
{
    /// <summary>Signs a GET for someone who has no credentials.</summary>
    /// <remarks>The first call for a bucket asks the store for its region. With no answer, the client's region is used.</remarks>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="lifetime">From one second to seven days.</param>
    /// <param name="contentDisposition">The <c>Content-Disposition</c> to answer with, such as <c>attachment</c>.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>The request, which needs no headers.</returns>
    public async ValueTask<PresignedRequest> PresignGetAsync(
        string bucket, ObjectKey key, TimeSpan lifetime, string? contentDisposition = null, CancellationToken cancellationToken = default)
    {
        using var request = _sender.CreateRequest(HttpMethod.Get, bucket, key);
        request.Query.Add("response-content-disposition", HeaderText.Checked(contentDisposition, nameof(contentDisposition)));
        return await _sender.PresignAsync(request, lifetime, cancellationToken).ConfigureAwait(false);
    }

    /// <summary>Signs a PUT of up to 5 GB for someone who has no credentials.</summary>
    /// <remarks>The first call for a bucket asks the store for its region. With no answer, the client's region is used.</remarks>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="lifetime">From one second to seven days.</param>
    /// <param name="length">The only size to accept. Null accepts any.</param>
    /// <param name="options">What must be stored with the object.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>The request, with the headers that <paramref name="length"/> and <paramref name="options"/> call for.</returns>
    public async ValueTask<PresignedRequest> PresignPutAsync(
        string bucket,
        ObjectKey key,
        TimeSpan lifetime,
        long? length = null,
        PutOptions? options = null,
        CancellationToken cancellationToken = default)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(length ?? 0, nameof(length));
        using var request = _sender.CreateRequest(HttpMethod.Put, bucket, key);
        request.Headers.Add("content-length", length?.ToString(CultureInfo.InvariantCulture));
        ObjectHeaders.AddOptions(request.Headers, options, _sender.Options.Acl);
        ObjectHeaders.AddCondition(request.Headers, options);
        return await _sender.PresignAsync(request, lifetime, cancellationToken).ConfigureAwait(false);
    }
}

using System.Diagnostics.CodeAnalysis;
using Storage.Common;

namespace Storage.Core.S3;

/// <summary>An access key. It is also the simplest <see cref="IS3CredentialsProvider"/>: one whose key never changes.</summary>
public sealed class S3Credentials : IS3CredentialsProvider
{
    /// <summary>Creates credentials.</summary>
    /// <param name="accessKeyId">The key's id.</param>
    /// <param name="secretAccessKey">The key's secret.</param>
    /// <param name="sessionToken">The token that comes with temporary keys.</param>
    public S3Credentials(string accessKeyId, string secretAccessKey, string? sessionToken = null)
    {
        ArgumentException.ThrowIfNullOrEmpty(accessKeyId);
        ArgumentException.ThrowIfNullOrEmpty(secretAccessKey);
        AccessKeyId = HeaderText.Checked(accessKeyId, nameof(accessKeyId));
        SecretAccessKey = secretAccessKey;
        SessionToken = string.IsNullOrEmpty(sessionToken) ? null : HeaderText.Checked(sessionToken, nameof(sessionToken));
    }

    /// <summary>The key's id.</summary>
    public string AccessKeyId { get; }

    /// <summary>When temporary keys stop working, if that is known. No URL is presigned for longer.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public DateTimeOffset? Expiration { get; init; }

    internal string SecretAccessKey { get; }

    internal string? SessionToken { get; }

    ValueTask<S3Credentials> IS3CredentialsProvider.GetCredentialsAsync(S3Credentials? expired, CancellationToken cancellationToken) =>
        new(this);
}

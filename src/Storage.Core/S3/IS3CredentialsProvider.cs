namespace Storage.Core.S3;

/// <summary>Supplies keys that may rotate. It is asked before every attempt at every request, so it should cache.</summary>
public interface IS3CredentialsProvider
{
    /// <summary>Gives the keys to sign with now.</summary>
    /// <param name="expired">Keys the store has just refused as expired, or null. If they are the cached ones, fetch new ones.</param>
    /// <param name="cancellationToken">Ends the wait.</param>
    /// <returns>The current keys.</returns>
    ValueTask<S3Credentials> GetCredentialsAsync(S3Credentials? expired, CancellationToken cancellationToken);
}

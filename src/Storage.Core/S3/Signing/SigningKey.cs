using System.Globalization;
using System.Security.Cryptography;
using System.Text;

namespace Storage.Core.S3.Signing;

/// <summary>The key derived from one secret for one day, region and service.</summary>
internal sealed class SigningKey
{
    private readonly S3Credentials _credentials;
    private readonly DateTime _day;

    public SigningKey(S3Credentials credentials, DateTime utcNow, string region, string service)
    {
        _credentials = credentials;
        _day = utcNow.Date;
        string[] scope = [utcNow.ToString("yyyyMMdd", CultureInfo.InvariantCulture), region, service, "aws4_request"];
        Scope = string.Join('/', scope);
        Bytes = Encoding.UTF8.GetBytes("AWS4" + credentials.SecretAccessKey);
        foreach (var step in scope)
        {
            Bytes = HMACSHA256.HashData(Bytes, Encoding.UTF8.GetBytes(step));
        }
    }

    public string Scope { get; }

    public byte[] Bytes { get; }

    public bool IsFor(S3Credentials credentials, DateTime utcNow) =>
        _day == utcNow.Date && _credentials.SecretAccessKey == credentials.SecretAccessKey;
}

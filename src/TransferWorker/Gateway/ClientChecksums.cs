using System.Security.Cryptography;
using Microsoft.Extensions.Primitives;

namespace TransferWorker.Gateway;

/// <summary>A file's SHA-256, and the checksums that its sender says it has.</summary>
internal sealed class ClientChecksums : IDisposable
{
    private static readonly string[] DigestHeaders = ["Content-Digest", "Repr-Digest", "Digest"];

    private readonly Dictionary<HashAlgorithmName, IncrementalHash> _hashes = [];
    private readonly List<(HashAlgorithmName Algorithm, byte[] Value)> _expected;

    public ClientChecksums(IDictionary<string, StringValues> headers)
    {
        _expected = Read(headers);
        _hashes[HashAlgorithmName.SHA256] = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
        foreach (var (algorithm, _) in _expected)
        {
            if (!_hashes.ContainsKey(algorithm))
            {
                _hashes[algorithm] = IncrementalHash.CreateHash(algorithm);
            }
        }
    }

    /// <summary>
    /// Reads RFC 9530's two headers, the older Digest, and Content-MD5. A checksum that could not be verified is refused.
    /// </summary>
    public static List<(HashAlgorithmName Algorithm, byte[] Value)> Read(IDictionary<string, StringValues> headers)
    {
        List<(HashAlgorithmName, byte[])> checksums = [];
        foreach (var header in DigestHeaders)
        {
            foreach (var digest in Values(headers, header))
            {
                checksums.Add(Parse(digest));
            }
        }

        foreach (var md5 in Values(headers, "Content-MD5"))
        {
            checksums.Add(Parse($"md5={md5}"));
        }

        return checksums;
    }

    public void Append(ReadOnlySpan<byte> bytes)
    {
        foreach (var hash in _hashes.Values)
        {
            hash.AppendData(bytes);
        }
    }

    /// <summary>Returns the SHA-256.</summary>
    public byte[] Verify()
    {
        foreach (var (algorithm, value) in _expected)
        {
            if (!_hashes[algorithm].GetCurrentHash().AsSpan().SequenceEqual(value))
            {
                throw new CryptographicException($"does not have the {algorithm} checksum that was sent with it, and was not stored.");
            }
        }

        return _hashes[HashAlgorithmName.SHA256].GetCurrentHash();
    }

    public void Dispose()
    {
        foreach (var hash in _hashes.Values)
        {
            hash.Dispose();
        }
    }

    private static string[] Values(IDictionary<string, StringValues> headers, string name) =>
        headers.TryGetValue(name, out var values) ? values.ToString().Split(',', StringSplitOptions.TrimEntries) : [];

    private static (HashAlgorithmName, byte[]) Parse(string digest)
    {
        var parts = digest.Split('=', 2);
        var (algorithm, size) = parts[0].ToLowerInvariant() switch
        {
            "sha-256" => (HashAlgorithmName.SHA256, SHA256.HashSizeInBytes),
            "sha-512" => (HashAlgorithmName.SHA512, SHA512.HashSizeInBytes),
            "md5" => (HashAlgorithmName.MD5, MD5.HashSizeInBytes),
            _ => default,
        };
        var value = new byte[size];
        if (size == 0 || !Convert.TryFromBase64String(parts[^1].Trim(':'), value, out var written) || written != size)
        {
            throw GatewayException.BadRequest(
                "Send a checksum as 'Content-Digest: sha-256=:BASE64:' (or sha-512), or as 'Content-MD5: BASE64'.");
        }

        return (algorithm, value);
    }
}

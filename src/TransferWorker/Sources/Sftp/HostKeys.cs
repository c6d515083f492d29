using System.Buffers.Text;
using System.Diagnostics.CodeAnalysis;
using System.IO.Enumeration;
using System.Security.Cryptography;
using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Sources.Sftp;

/// <summary>The keys that one server may show, by their fingerprints.</summary>
internal sealed class HostKeys
{
    private const string Prefix = "SHA256:";

    private readonly HashSet<string> _trusted = [];
    private readonly HashSet<string> _revoked = [];

    public bool IsEmpty => _trusted.Count == 0;

    public static string FingerprintOf(byte[] key) => Prefix + Convert.ToBase64String(SHA256.HashData(key)).TrimEnd('=');

    public bool Trusts(string fingerprint) => _trusted.Contains(fingerprint) && !_revoked.Contains(fingerprint);

    /// <summary>Takes a fingerprint, or a public key as in a .pub file. False if it is neither.</summary>
    public bool TryPin(string text)
    {
        var fingerprint = Words(text) switch
        {
            [var word] when word.StartsWith(Prefix, StringComparison.Ordinal) && word.TrimEnd('=') is var bare && IsHash($"{bare[Prefix.Length..]}=") => bare,
            [_, var key, ..] when key.StartsWith("AAAA", StringComparison.Ordinal) && Base64.IsValid(key) => FingerprintOf(Convert.FromBase64String(key)),
            _ => null,
        };
        if (fingerprint is not null)
        {
            _trusted.Add(fingerprint);
        }

        return fingerprint is not null;
    }

    /// <summary>Takes this server's lines of an OpenSSH known_hosts file. Like ssh, it passes over those it cannot read.</summary>
    public void AddKnownHosts(string text, string host, int port)
    {
        var name = port == SourceAddress.SftpPort ? host : $"[{host}]:{port}";
        foreach (var words in text.Split('\n').Select(Words))
        {
            var isRevoked = words is ["@revoked", ..];
            if (words[(isRevoked ? 1 : 0)..] is [[not ('#' or '@'), ..] hosts, _, var key, ..] && Base64.IsValid(key) && Matches(hosts, name))
            {
                (isRevoked ? _revoked : _trusted).Add(FingerprintOf(Convert.FromBase64String(key)));
            }
        }
    }

    private static string[] Words(string line) => line.Split([' ', '\t', '\r'], StringSplitOptions.RemoveEmptyEntries);

    private static bool IsHash(string base64) => Base64.IsValid(base64, out var length) && length == SHA256.HashSizeInBytes;

    [SuppressMessage("Security", "CA5350", Justification = "The file's format hides host names with HMAC-SHA1.")]
    private static bool Matches(string hosts, string name)
    {
        if (hosts.Split('|') is ["", "1", var salt, var hash])
        {
            return Base64.IsValid(salt) && Convert.ToBase64String(HMACSHA1.HashData(Convert.FromBase64String(salt), Encoding.UTF8.GetBytes(name))) == hash;
        }

        var matching = hosts.Split(',').Where(pattern => FileSystemName.MatchesSimpleExpression(pattern.TrimStart('!'), name)).ToList();
        return matching.Count > 0 && !matching.Any(pattern => pattern.StartsWith('!'));
    }
}

using System.Buffers.Text;
using System.Diagnostics.CodeAnalysis;
using System.IO.Enumeration;
using System.Security.Cryptography;
using System.Text;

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
        var fingerprint = ParseFingerprint(text);
        if (fingerprint is null)
        {
            return false;
        }

        _trusted.Add(fingerprint);
        return true;
    }

    /// <summary>Takes this server's lines of an OpenSSH known_hosts file. Like ssh, it passes over those it cannot read.</summary>
    public void AddKnownHosts(string text, string host, int port)
    {
        var name = port == SftpSourceKind.DefaultPort ? host : $"[{host}]:{port}";
        foreach (var line in text.Split('\n'))
        {
            // [@revoked] hosts key-type key [comment]
            var words = Words(line);
            var isRevoked = words.Length > 0 && words[0] == "@revoked";
            var fields = isRevoked ? words[1..] : words;
            if (fields.Length < 3)
            {
                continue;
            }

            var hosts = fields[0];
            var key = fields[2];
            var isCommentOrOtherMarker = hosts[0] is '#' or '@';
            if (!isCommentOrOtherMarker && Base64.IsValid(key) && Matches(hosts, name))
            {
                var fingerprints = isRevoked ? _revoked : _trusted;
                fingerprints.Add(FingerprintOf(Convert.FromBase64String(key)));
            }
        }
    }

    private static string? ParseFingerprint(string text)
    {
        var words = Words(text);
        if (words.Length == 1 && words[0].StartsWith(Prefix, StringComparison.Ordinal))
        {
            var unpadded = words[0].TrimEnd('=');
            return IsHash($"{unpadded[Prefix.Length..]}=") ? unpadded : null;
        }

        // key-type key [comment]
        if (words.Length >= 2 && words[1].StartsWith("AAAA", StringComparison.Ordinal) && Base64.IsValid(words[1]))
        {
            return FingerprintOf(Convert.FromBase64String(words[1]));
        }

        return null;
    }

    private static string[] Words(string line) => line.Split([' ', '\t', '\r'], StringSplitOptions.RemoveEmptyEntries);

    private static bool IsHash(string base64) => Base64.IsValid(base64, out var length) && length == SHA256.HashSizeInBytes;

    private static bool Matches(string hosts, string name)
    {
        // A hashed name is |1|salt|hash.
        var parts = hosts.Split('|');
        if (parts.Length == 4 && hosts.StartsWith("|1|", StringComparison.Ordinal))
        {
            return MatchesHash(name, salt: parts[2], hash: parts[3]);
        }

        var isMatched = false;
        foreach (var pattern in hosts.Split(','))
        {
            if (!FileSystemName.MatchesSimpleExpression(pattern.TrimStart('!'), name))
            {
                continue;
            }

            // A negated pattern overrules the others.
            if (pattern.StartsWith('!'))
            {
                return false;
            }

            isMatched = true;
        }

        return isMatched;
    }

    [SuppressMessage("Security", "CA5350", Justification = "The file's format hides host names with HMAC-SHA1.")]
    private static bool MatchesHash(string name, string salt, string hash)
    {
        if (!Base64.IsValid(salt))
        {
            return false;
        }

        var hashOfName = HMACSHA1.HashData(Convert.FromBase64String(salt), Encoding.UTF8.GetBytes(name));
        return Convert.ToBase64String(hashOfName) == hash;
    }
}

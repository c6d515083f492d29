using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>The part of the world that one entry under <c>Sources</c> allows.</summary>
/// <param name="Scheme">In lower case.</param>
/// <param name="Root">Where it starts, without a slash at the end. Null for a bare scheme, which allows any host or bucket.</param>
internal sealed record SourcePrefix(string Scheme, SourceAddress? Root)
{
    public bool IsHttp => Scheme is "http" or "https";

    public bool IsRemote => Scheme is "sftp" or "smb";

    /// <summary>Of two prefixes that both match, the higher one applies.</summary>
    public int Precedence => Root?.Path.Length ?? -1;

    public static SourcePrefix Parse(string text)
    {
        if (text.ToLowerInvariant() is ("http://" or "https://" or "s3://") and var bare)
        {
            return new(bare[..^3], null);
        }

        try
        {
            var root = SourceAddress.Parse(text);
            if (root is { Scheme: "smb", Path: "" or ['/', ..] })
            {
                throw new FormatException("An SMB prefix names a share: smb://host/share/.");
            }

            return root.IsAmbiguous || text.AsSpan().ContainsAny('?', '*')
                ? throw new FormatException("A prefix has no query, no '*' and no dot segments. It allows everything below its path.")
                : new(root.Scheme, root with { Path = root.Path.TrimEnd('/') });
        }
        catch (TransferException malformed)
        {
            throw new FormatException(malformed.Message);
        }
    }

    public bool Allows(SourceAddress address)
    {
        if (address.Scheme != Scheme)
        {
            return false;
        }

        // An ambiguous path can be let through only where all that it might mean is allowed.
        var allowsEveryPath = IsHttp && Root is null or { Path: "" };
        return (allowsEveryPath || !address.IsAmbiguous)
            && (Root is null || (address.Host == Root.Host && address.Port == Root.Port && UrlPath.IsWithin(address.Path, Root.Path)));
    }

    public override string ToString() => Root is null ? $"{Scheme}://" : Root.Path.Length == 0 ? Root.ToString() : $"{Root}/";
}

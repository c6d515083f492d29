using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>The part of the world that one entry under <c>Sources</c> allows.</summary>
/// <param name="Scheme">In lower case.</param>
/// <param name="Root">Where it starts, without a slash at the end. Null for a bare scheme, which allows any host or bucket.</param>
internal sealed record SourcePrefix(string Scheme, SourceAddress? Root)
{
    /// <summary>Of two prefixes that both match, the higher one applies.</summary>
    public int Precedence => Root?.Path.Length ?? -1;

    public bool Allows(SourceAddress address)
    {
        if (address.Scheme != Scheme)
        {
            return false;
        }

        // An ambiguous path can be let through only where all that it might mean is allowed: anywhere on a web server.
        var allowsEveryPath = address.Url is not null && string.IsNullOrEmpty(Root?.Path);
        if (address.IsAmbiguous && !allowsEveryPath)
        {
            return false;
        }

        return Root is null || (address.Host == Root.Host && address.Port == Root.Port && UrlPath.IsWithin(address.Path, Root.Path));
    }

    public override string ToString() => Root switch
    {
        null => $"{Scheme}://",
        { Path: "" } => Root.ToString(),
        _ => $"{Root}/",
    };
}

using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Model;

namespace TransferWorker.Sources.Files;

internal sealed class FileSourceKind : ISourceKind
{
    private const string Localhost = "localhost";

    public IReadOnlyList<string> Schemes { get; } = [Uri.UriSchemeFile];

    public SourceAddress ParseAddress(string scheme, string url)
    {
        var rest = url.AsSpan(scheme.Length + SourceKinds.SchemeSeparator.Length);
        if (rest.StartsWith($"{Localhost}/", StringComparison.OrdinalIgnoreCase))
        {
            rest = rest[Localhost.Length..];
        }

        if (!rest.StartsWith('/'))
        {
            throw TransferException.BadUrl("A file's URL has three slashes: file:///mnt/a.jpg.");
        }

        var path = UrlPath.Normalize(rest[1..], out _);
        if (path.Contains('\0', StringComparison.Ordinal))
        {
            throw TransferException.BadUrl("Its path holds a zero byte.");
        }

        return new SourceAddress(scheme, Host: "", Port: 0, path);
    }

    public ISource CreateSource(SourceSettings settings, IServiceProvider services) =>
        ActivatorUtilities.CreateInstance<FileSource>(services, settings);
}

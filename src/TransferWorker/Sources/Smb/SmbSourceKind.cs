using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

internal sealed class SmbSourceKind : ISourceKind
{
    private const int DefaultPort = 445;

    public IReadOnlyList<string> Schemes { get; } = ["smb"];

    public IReadOnlyList<string> SettingNames { get; } = [.. RemoteSettings.SettingNames, "Domain", "RequireEncryption"];

    public SourceAddress ParseAddress(string scheme, string url)
    {
        var address = RemoteAddress.Parse(scheme, url, DefaultPort);
        if (address.Path.AsSpan().ContainsAny('\\', ':'))
        {
            throw TransferException.BadUrl("An SMB path has slashes between its names, and no backslash or colon.");
        }

        return address;
    }

    public void ValidatePrefix(SourceAddress root)
    {
        if (root.Path.Length == 0 || root.Path.StartsWith('/'))
        {
            throw new FormatException("An SMB prefix names a share: smb://host/share/.");
        }
    }

    public SourceSettings ReadSettings(Section section, SourceSettings common) => new SmbSettings(section, common);

    public ISource CreateSource(SourceSettings settings, IServiceProvider services) =>
        ActivatorUtilities.CreateInstance<RemoteSource>(services, settings, SmbConnection.LoginFor((SmbSettings)settings));
}

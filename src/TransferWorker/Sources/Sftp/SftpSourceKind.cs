using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Sftp;

internal sealed class SftpSourceKind : ISourceKind
{
    public const int DefaultPort = 22;

    public IReadOnlyList<string> Schemes { get; } = [Uri.UriSchemeSftp];

    public IReadOnlyList<string> SettingNames { get; } =
        [.. RemoteSettings.SettingNames, "PrivateKey", "PrivateKeyFile", "Passphrase", "PassphraseFile", "HostKey", "KnownHostsFile"];

    public SourceAddress ParseAddress(string scheme, string url) => RemoteAddress.Parse(scheme, url, DefaultPort);

    public SourceSettings ReadSettings(Section section, SourceSettings common) => new SftpSettings(section, common);

    public ISource CreateSource(SourceSettings settings, IServiceProvider services) =>
        ActivatorUtilities.CreateInstance<RemoteSource>(services, settings, SftpConnection.LoginFor((SftpSettings)settings));
}

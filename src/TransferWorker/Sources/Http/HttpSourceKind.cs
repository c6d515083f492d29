using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

internal sealed class HttpSourceKind : ISourceKind
{
    public IReadOnlyList<string> Schemes { get; } = [Uri.UriSchemeHttp, Uri.UriSchemeHttps];

    public IReadOnlyList<string> SettingNames { get; } =
        ["Headers", "HeaderFiles", "Proxy", "ProxyFile", "CaFile", "AllowUnknownEnd", "User", "Password", "PasswordFile"];

    public bool AllowsAnyHost => true;

    public SourceAddress ParseAddress(string scheme, string url) => HttpAddress.Parse(url);

    public SourceSettings ReadSettings(Section section, SourceSettings common) => new HttpSourceSettings(section, common);

    public ISource CreateSource(SourceSettings settings, IServiceProvider services) =>
        ActivatorUtilities.CreateInstance<HttpSource>(services, settings);
}

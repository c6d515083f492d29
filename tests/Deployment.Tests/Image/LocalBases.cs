using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Deployment.Tests.Image;

/// <summary>Stand-ins for the Dockerfile's base images, made from this machine's own files, in a buildah store of their own.</summary>
internal sealed partial class LocalBases(TempFolder folder)
{
    private static readonly string Dotnet = Path.GetFullPath(Path.Join(RuntimeEnvironment.GetRuntimeDirectory(), "../../.."));
    private static readonly string Packages = Environment.GetEnvironmentVariable("NUGET_PACKAGES") ?? Path.Join(Environment.GetEnvironmentVariable("HOME"), ".nuget/packages");
    private static readonly string Libraries = Directory.GetDirectories("/usr/lib", "*-linux-gnu")[0];

    private readonly string _buildah = Tools.Require("debian/buildah");

    /// <summary>The SDK, the linker and the packages are mounted, since copying them would take minutes.</summary>
    public static IEnumerable<string> SdkMounts => ["-v", "/usr:/usr:ro", "-v", "/etc/alternatives:/etc/alternatives:ro", "-v", $"{Dotnet}:/dotnet:ro", "-v", $"{Packages}:/feed:ro"];

    public Task<string> BuildahAsync(params IEnumerable<string> arguments) => ChildProcess.RunAsync(
        _buildah,
        ["--root", folder["store"], "--runroot", folder["run"], "--storage-driver", "vfs", .. arguments],
        new Dictionary<string, string?> { ["TMPDIR"] = folder.Root, ["BUILDAH_ISOLATION"] = "chroot" });

    public Task<string> CreateSdkAsync()
    {
        Directory.CreateDirectory(folder["sdk/tmp"]);
        Directory.CreateDirectory(folder["sdk/root"]);

        // NuGet waits for ever if its user has no name.
        folder.Write("sdk/etc/passwd", "root:x:0:0::/root:/bin/sh\n");
        foreach (var name in (string[])["bin", "lib", "lib64"])
        {
            File.CreateSymbolicLink(folder[$"sdk/{name}"], $"usr/{name}");
        }

        return CommitAsync("sdk", "PATH=/dotnet:/usr/bin", "HOME=/root", "RestoreSources=/tmp", "NUGET_FALLBACK_PACKAGES=/feed", "RunAnalyzers=false", "NuGetAudit=false", "UseSharedCompilation=false", "DOTNET_CLI_TELEMETRY_OPTOUT=1");
    }

    /// <summary>Like a chiseled image: the C and C++ libraries and OpenSSL, with no shell.</summary>
    public async Task<string> CreateRuntimeAsync()
    {
        string[] roots = [.. ((string[])["libssl.so.3", "libstdc++.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2", "librt.so.1"]).Select(name => Path.Join(Libraries, name))];
        foreach (var library in AbsolutePath().Matches(await ChildProcess.RunAsync("ldd", roots)).Select(match => match.Value).Distinct())
        {
            folder.Write("runtime" + library, await File.ReadAllBytesAsync(library));
        }

        await ChildProcess.RunAsync("chmod", ["-R", "755", folder["runtime"]]);
        return await CommitAsync("runtime");
    }

    private async Task<string> CommitAsync(string name, params string[] variables)
    {
        var container = await BuildahAsync("from", "scratch");
        await BuildahAsync("copy", container, folder[name], "/");
        await BuildahAsync(["config", .. variables.Select(variable => $"--env={variable}"), container]);
        await BuildahAsync("commit", "--rm", container, $"localhost/{name}");
        return $"localhost/{name}";
    }

    [GeneratedRegex(@"/[^\s:]+")]
    private static partial Regex AbsolutePath();
}

using Xunit;

namespace Testing.Servers;

/// <summary>What scripts/test has installed.</summary>
public static class Tools
{
    public static bool UsesContainers => Environment.GetEnvironmentVariable("TEST_SERVERS") == "containers";

    /// <summary>A file in .servers. Without it the test is skipped, except in CI, where it fails.</summary>
    public static string Require(string relativePath) => RequireFile(Path.Join(TestEnvironment.Root, ".servers", relativePath));

    public static string RequireFile(string path)
    {
        var reason = $"{Path.GetRelativePath(TestEnvironment.Root, path)} is not there. Run scripts/test or scripts/test-deploy, which provide it.";
        if (!File.Exists(path))
        {
            Assert.SkipWhen(UsesContainers || string.IsNullOrEmpty(Environment.GetEnvironmentVariable("CI")), reason);
            Assert.Fail(reason);
        }

        return path;
    }

    /// <summary>Starts a server that dies with this process, however that ends: its input then closes.</summary>
    public static ChildProcess StartServer(string program, IEnumerable<string> arguments, IReadOnlyDictionary<string, string?>? environment = null) =>
        new("sh", ["-c", """exec 3<&0; (read -r _ <&3; kill -9 $$) >/dev/null 2>&1 & exec "$@" """, "sh", program, .. arguments], environment);
}

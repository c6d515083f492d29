using System.Net;
using System.Net.Sockets;
using Xunit;

namespace Testing;

public static class TestEnvironment
{
    public const string AccessKey = "testkey";
    public const string SecretKey = "testsecret123";

    // Bound but not listening: connections are refused, and no other program can take the port.
    private static readonly Socket Refuser = Bind();

    private static int s_nextPort = Random.Shared.Next(12_000);

    public static string Root { get; } = FindRoot(new DirectoryInfo(AppContext.BaseDirectory));

    /// <summary>A loopback URL that refuses every connection.</summary>
    public static string DeadUrl => $"http://{Refuser.LocalEndPoint}";

    /// <summary>Keeps this process, and those it starts, away from real credentials, endpoints and proxies.</summary>
    public static void Isolate()
    {
        foreach (string name in Environment.GetEnvironmentVariables().Keys)
        {
            if (name.StartsWith("AWS_", StringComparison.Ordinal) || name.StartsWith("OTEL_", StringComparison.Ordinal) || name.EndsWith("_proxy", StringComparison.OrdinalIgnoreCase))
            {
                Environment.SetEnvironmentVariable(name, null);
            }
        }

        Environment.SetEnvironmentVariable("AWS_ACCESS_KEY_ID", AccessKey);
        Environment.SetEnvironmentVariable("AWS_SECRET_ACCESS_KEY", SecretKey);
        Environment.SetEnvironmentVariable("AWS_REGION", "us-east-1");
        Environment.SetEnvironmentVariable("AWS_ENDPOINT_URL", DeadUrl);
        Environment.SetEnvironmentVariable("AWS_EC2_METADATA_DISABLED", "true");
        Environment.SetEnvironmentVariable("AWS_CONFIG_FILE", Path.Join(Root, ".servers", "no-aws-config"));
        Environment.SetEnvironmentVariable("AWS_SHARED_CREDENTIALS_FILE", Path.Join(Root, ".servers", "no-aws-credentials"));
    }

    /// <summary>A folder of other projects' conformance files, which are not ours to commit. Skips the test without it.</summary>
    public static string PublicData(string name)
    {
        var folder = Path.Join(Environment.GetEnvironmentVariable("TEST_DATA") ?? Path.Join(Root, "..", "shared", "data"), name);
        Assert.SkipUnless(Directory.Exists(folder), $"The public test files '{name}' are not here. Set TEST_DATA: see docs/development.md.");
        return folder;
    }

    /// <summary>Below the range that the system hands to outgoing connections, so it stays free until its server starts.</summary>
    public static int FreePort()
    {
        while (true)
        {
            try
            {
                using var socket = Bind(20_000 + (Interlocked.Increment(ref s_nextPort) % 12_000));
                return ((IPEndPoint)socket.LocalEndPoint!).Port;
            }
            catch (SocketException)
            {
                // Taken. Try the next.
            }
        }
    }

    private static Socket Bind(int port = 0)
    {
        var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, port));
        return socket;
    }

    private static string FindRoot(DirectoryInfo folder) => File.Exists(Path.Join(folder.FullName, "TransferWorker.sln")) ? folder.FullName : FindRoot(folder.Parent!);
}

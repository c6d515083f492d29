using System.Diagnostics;
using System.Net.Sockets;
using DotNet.Testcontainers.Builders;
using Xunit;

namespace Testing.Servers;

/// <summary>An SFTP or SMB server. It never serves as root, so that permissions count, and it changes no account of the machine.</summary>
public abstract class FileServer : TestServer
{
    public const string Password = "test pässword";

    private const string ContainerUser = "tester";

    private ChildProcess? _process;

    public static string User { get; } = Tools.UsesContainers ? ContainerUser : Environment.IsPrivilegedProcess ? "daemon" : Environment.UserName;

    public int ListeningPort => Port;

    /// <summary>The local folder that it serves.</summary>
    public string Files => Folder["files"];

    /// <summary>The settings of a source that logs in, in YAML's one-line form.</summary>
    public abstract string Login { get; }

    protected static string Address => Tools.UsesContainers ? "0.0.0.0" : "127.0.0.1";

    protected abstract string AlpinePackages { get; }

    /// <summary>The URL of <see cref="Files"/>, without a slash at its end. Another port can be a relay's.</summary>
    public abstract string UrlOfFiles(int? port = null);

    /// <summary>Kills the server with all its sessions, and starts it again. The caller owns the new process.</summary>
    public async Task<ChildProcess> RestartAsync(Func<Task> whileDown)
    {
        Assert.SkipWhen(Tools.UsesContainers, "Only a native server can be restarted.");
        using (var running = Process.GetProcessById(_process!.Id))
        {
            running.Kill(entireProcessTree: true);
        }

        await _process.Exited;
        await whileDown();
        return Launch();
    }

    /// <summary>Writes the config, and returns a shell script that ends in the server. It may run more than once.</summary>
    protected abstract string Prepare();

    protected override ChildProcess StartProcess() => _process = Launch();

    protected override ContainerBuilder DescribeContainer() => new ContainerBuilder("alpine:3.22")
        .WithBindMount(Folder.Root, Folder.Root)
        .WithCommand("sh", "-ec", $"apk add -q {AlpinePackages}; adduser -D {User}; echo {User}:unused | chpasswd; {Script()}");

    protected override async Task ProbeAsync()
    {
        using var client = new TcpClient();
        await client.ConnectAsync("127.0.0.1", Port);

        // A container's port accepts before its server does, and then hangs up.
        Assert.False(Tools.UsesContainers && client.Client.Poll(TimeSpan.FromSeconds(0.5), SelectMode.SelectRead) && client.Available == 0);
    }

    /// <summary>A copy of installed programs that the server's user can reach, even if the repository lies in root's home.</summary>
    protected string CopyOf(string toolFolder)
    {
        if (Environment.IsPrivilegedProcess && !Directory.Exists(Folder["tool"]))
        {
            using var copy = Process.Start("cp", ["-a", $"{toolFolder}/.", Folder["tool"]]);
            copy.WaitForExit();
        }

        return Environment.IsPrivilegedProcess ? Folder["tool"] : toolFolder;
    }

    private string Script()
    {
        Directory.CreateDirectory(Files);
        return $"cd '{Folder.Root}'; chmod 755 .; {Prepare()}";
    }

    private ChildProcess Launch() => Environment.IsPrivilegedProcess
        ? Tools.StartServer("sh", ["-ec", $"""chown {User} '{Folder.Root}'; exec setpriv --reuid={User} --regid="$(id -g {User})" --clear-groups sh -ec "$0" """, Script()])
        : Tools.StartServer("sh", ["-ec", Script()]);
}

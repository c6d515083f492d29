using DotNet.Testcontainers.Builders;
using Xunit.Sdk;

namespace Testing.Servers;

/// <summary>An SFTP server that has the quirks which a login asks for. They are in fauxqs/sftp.js.</summary>
public sealed class QuirkySftpServer : FileServer
{
    public override string Login => LoginWith("", "plain");

    protected override string AlpinePackages => "";

    public override string UrlOfFiles(int? port = null) => $"sftp://127.0.0.1:{port ?? Port}{Files}";

    public string LoginWith(string quirks, string log, string password = Password) =>
        $"User: 'log={log}+{quirks}', Password: '{password}', HostKey: '{File.ReadAllText(Folder["host.pub"]).Trim()}'";

    /// <summary>A line for each password that was tried, and for each request.</summary>
    public string[] ReadLog(string log) => File.Exists(Folder[$"{log}.log"]) ? File.ReadAllLines(Folder[$"{log}.log"]) : [];

    protected override string Prepare() => "";

    protected override ChildProcess StartProcess() =>
        Tools.StartServer(Tools.Require("node/bin/node"), [Tools.Require("fauxqs/sftp.js"), $"{Port}", Folder.Root]);

    protected override ContainerBuilder DescribeContainer() => throw SkipException.ForSkip("This server runs only natively.");
}

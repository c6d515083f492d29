using System.Text;
using DotNet.Testcontainers.Builders;

namespace Testing.Servers;

/// <summary>A second opinion on compatibility. It verifies only Content-MD5.</summary>
public sealed class SeaweedServer : S3Server
{
    private const string Identities = $$"""
        {"identities":[{"name":"test","actions":["Admin","Read","Write","List","Tagging"],
          "credentials":[{"accessKey":"{{TestEnvironment.AccessKey}}","secretKey":"{{TestEnvironment.SecretKey}}"}]}]}
        """;

    private static readonly string[] OtherPorts =
        ["master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"];

    private string[] CommonArguments =>
    [
        "server", "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=200", "-filer", "-s3", $"-s3.port={Port}", "-s3.port.iceberg=0",
        .. OtherPorts.Select(name => $"-{name}={TestEnvironment.FreePort()}"),
    ];

    protected override ChildProcess StartProcess() => Tools.StartServer(
        Tools.Require("seaweedfs/bin/weed"),
        [
            .. CommonArguments, $"-dir={Folder.Root}", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", $"-s3.config={Folder.Write("s3.json", Identities)}",
            $"-filer.localSocket={Folder["filer.sock"]}", $"-s3.localSocket={Folder["s3.sock"]}",
        ],
        new Dictionary<string, string?> { ["TMPDIR"] = Folder.Root });

    protected override ContainerBuilder DescribeContainer() => new ContainerBuilder("chrislusf/seaweedfs:4.18")
        .WithResourceMapping(Encoding.ASCII.GetBytes(Identities), FilePath.Of("/s3.json"))
        .WithCommand([.. CommonArguments, "-s3.ip.bind=0.0.0.0", "-s3.config=/s3.json"]);
}

using System.Text;
using DotNet.Testcontainers.Builders;

namespace Testing.Servers;

public class MinioServer : S3Server
{
    private static readonly Dictionary<string, string> Variables = new()
    {
        ["MINIO_ROOT_USER"] = TestEnvironment.AccessKey,
        ["MINIO_ROOT_PASSWORD"] = TestEnvironment.SecretKey,
        ["MINIO_UPDATE"] = "off",
        ["MINIO_BROWSER"] = "off",
        ["MINIO_CALLHOME_ENABLE"] = "off",

        // A built-in key, so that SSE-S3 and SSE-KMS work.
        ["MINIO_KMS_SECRET_KEY"] = $"test-key:{Convert.ToBase64String(new byte[32])}",
    };

    private Dictionary<string, string> CertificateFiles =>
        UsesTls ? new() { ["public.crt"] = TestCertificate.CertificatePem, ["private.key"] = TestCertificate.KeyPem } : [];

    protected override ChildProcess StartProcess()
    {
        foreach (var (name, pem) in CertificateFiles)
        {
            Folder.Write($"certs/{name}", pem);
        }

        return Tools.StartServer(Tools.Require("minio/bin/minio"), ["server", Folder["data"], "--address", $"127.0.0.1:{Port}", "--certs-dir", Folder["certs"]], Variables!);
    }

    protected override ContainerBuilder DescribeContainer() => CertificateFiles.Aggregate(
        new ContainerBuilder("pgsty/silo:RELEASE.2026-09-03T13-18-01Z").WithEnvironment(Variables).WithCommand("server", "/data", "--address", $":{Port}", "--certs-dir", "/certs"),
        (container, file) => container.WithResourceMapping(Encoding.ASCII.GetBytes(file.Value), FilePath.Of($"/certs/{file.Key}")));
}

public sealed class MinioTlsServer : MinioServer
{
    protected override bool UsesTls => true;
}

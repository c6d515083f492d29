using System.Text.Json;

namespace Deployment.Tests.Image;

public sealed class ImageTests(MinioServer s3, SqsServer sqs)
{
    [Fact]
    public async Task The_Dockerfiles_stages_give_an_image_that_works_without_root_or_a_writable_folder()
    {
        Assert.SkipUnless(Environment.IsPrivilegedProcess, "buildah's chroot isolation needs root.");
        var (bucket, queue) = (await s3.CreateBucketAsync(), await sqs.CreateQueueAsync());
        using var folder = new TempFolder();
        var bases = new LocalBases(folder);

        await bases.BuildahAsync([
            "bud", "--pull-never", "--tag", "localhost/worker", .. LocalBases.SdkMounts, "--build-arg", "VERSION=1.2.3",
            "--build-arg", $"SDK_IMAGE={await bases.CreateSdkAsync()}", "--build-arg", $"RUNTIME_IMAGE={await bases.CreateRuntimeAsync()}", TestEnvironment.Root]);

        var image = JsonDocument.Parse(await bases.BuildahAsync("inspect", "localhost/worker")).RootElement.GetProperty("OCIv1").GetProperty("config");
        Assert.Equal("1654:1654", image.GetProperty("User").GetString());
        var entryPoint = image.GetProperty("Entrypoint")[0].GetString()!;
        var container = await bases.BuildahAsync("from", "--pull-never", "localhost/worker");

        // Root owns every folder of the image, so to its user the file system is read-only.
        var config = folder.Write("transfer-worker.yaml", $$"""Routes: { r: { Queue: "{{queue}}", Action: archive, Destination: "s3://{{bucket}}", Key: "{name}" } }""");
        await queue.SendAsync("""{"name":"first"}""");
        await bases.BuildahAsync(
            "run", "-v", $"{config}:/etc/transfer-worker/transfer-worker.yaml:ro", $"--env=AWS_ENDPOINT_URL_S3={s3.Url}", "--env=AWS_EC2_METADATA_DISABLED=true",
            $"--env=AWS_ACCESS_KEY_ID={TestEnvironment.AccessKey}", $"--env=AWS_SECRET_ACCESS_KEY={TestEnvironment.SecretKey}",
            container, "--", entryPoint, "run", "--until-empty", "--urls", "http://127.0.0.1:0");
        Assert.Equal(["first"], await bucket.KeysAsync());

        Assert.StartsWith("1.2.3", await bases.BuildahAsync("run", container, "--", entryPoint, "--version"));
        await ChildProcess.RunAsync("mkdir", ["-m", "777", folder["scratch"]]);
        Assert.Contains("Stored ", await bases.BuildahAsync("run", "-v", $"{folder["scratch"]}:/scratch", container, "--", entryPoint, "demo", "/scratch/demo"));
    }
}

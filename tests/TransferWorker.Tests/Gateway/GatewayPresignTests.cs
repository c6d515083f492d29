using System.Globalization;
using System.Text.Json;
using System.Web;

namespace TransferWorker.Tests.Gateway;

public sealed class GatewayPresignTests(MinioServer minio) : GatewayTest(minio)
{
    [Fact]
    public async Task A_fresh_worker_signs_for_the_buckets_region_and_no_longer_than_its_keys_last()
    {
        var keysExpire = DateTime.UtcNow.AddMinutes(30);
        var keys = Json(new { AccessKeyId = "role", SecretAccessKey = "secret", Token = "token", Expiration = keysExpire });
        await using var role = new ScriptedServer(exchange => exchange.ReplyAsync(200, keys));
        await using var s3 = new ScriptedServer(exchange => exchange.ReplyAsync(403, "", "x-amz-bucket-region: eu-west-2"));
        UseS3(s3.Url);
        Variables["AWS_ACCESS_KEY_ID"] = "";
        Variables["AWS_SECRET_ACCESS_KEY"] = "";
        Variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = role.Url;
        await StartAsync();

        var reply = await Http.PostAsync("/download-urls/r/k?expires=3600", null).GivesAsync(200);

        var query = HttpUtility.ParseQueryString(new Uri(UrlOf(reply)).Query);
        var signedAt = DateTimeOffset.ParseExact(query["X-Amz-Date"]!, "yyyyMMddTHHmmssZ", CultureInfo.InvariantCulture);
        var expires = reply.GetProperty("expires").GetDateTimeOffset();
        Assert.InRange(expires.UtcDateTime, keysExpire.AddMinutes(-2), keysExpire);
        Assert.Equal(signedAt.AddSeconds(int.Parse(query["X-Amz-Expires"]!, CultureInfo.InvariantCulture)), expires);
        Assert.Contains("/eu-west-2/", query["X-Amz-Credential"]);
    }

    [Fact]
    public async Task A_presigned_URL_carries_the_payer_the_owner_and_the_ACL()
    {
        await Bucket.PutAsync("in/k", "bytes"u8.ToArray());
        await StartAsync(
            rest: $"Stores: {{ s: {{ Buckets: {Bucket}, RequesterPays: true, Acl: private, ExpectedBucketOwner: 123456789012 }} }}");
        using var direct = new HttpClient();

        var download = await Http.PostAsync("/download-urls/r/k", null).GivesAsync(200);
        var upload = await Http.PostAsync("/upload-urls/r/k?size=5", null).GivesAsync(200);

        Assert.All([download, upload], reply =>
            Assert.Contains("x-amz-expected-bucket-owner=123456789012&x-amz-request-payer=requester", UrlOf(reply)));
        Assert.Empty(download.GetProperty("headers").EnumerateObject());
        Assert.Equal("private", upload.GetProperty("headers").GetProperty("x-amz-acl").GetString());
        Assert.Equal("bytes", await direct.GetStringAsync(UrlOf(download)));
    }

    [Fact]
    public async Task Skip_without_conditional_writes_gives_no_URL_for_a_file_that_is_there()
    {
        await Bucket.PutAsync("in/old", "bytes"u8.ToArray());
        await StartAsync(route: "IfExists: skip", rest: $"Stores: {{ s: {{ Buckets: {Bucket}, ConditionalWrites: false }} }}");

        await Http.PostAsync("/upload-urls/r/new?size=5", null).GivesAsync(200);
        await Http.PostAsync("/upload-urls/r/old?size=5", null).GivesAsync(409);
    }

    [Fact]
    public async Task Accept_holds_for_uploads_and_cannot_be_escaped_by_a_URL()
    {
        await StartAsync(route: "Accept: application/pdf");

        await Http.PutAsync("/files/r/a.pdf", new StringContent("%PDF-1.7")).GivesAsync(201);
        await Http.PutAsync("/files/r/b.pdf", new StringContent("<html>")).GivesAsync(415);
        await Http.PostAsync("/upload-urls/r/c.pdf?size=5", null).GivesAsync(409);

        Assert.Equal(["in/a.pdf"], await Bucket.KeysAsync());
    }

    private static string UrlOf(JsonElement reply) => reply.GetProperty("url").GetString()!;
}

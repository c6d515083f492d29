namespace Storage.Core.Tests.S3;

public sealed class ListingTests(MinioServer minio, SeaweedServer seaweed) : ClientTest
{
    private static readonly string[] Keys = ["a b+c%20.txt", "d/<&>'\".xml", "d/é/日本", "d/😀", "e", "z/1"];

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task A_bucket_is_created_filled_listed_emptied_and_deleted(bool onSeaweed)
    {
        S3Server server = onSeaweed ? seaweed : minio;
        await server.StartAsync();
        var (client, bucket) = (Client(server.Url), new TestBucket(server.Sdk, $"b{Guid.NewGuid():N}"));
        Assert.False(await client.BucketExistsAsync(bucket.Name));
        await client.CreateBucketAsync(bucket.Name);
        await (onSeaweed ? Task.CompletedTask : client.CreateBucketAsync(bucket.Name));
        Assert.True(await client.BucketExistsAsync(bucket.Name));
        await Task.WhenAll(Keys.Select(key => bucket.PutAsync(key, [1, 2, 3])));

        var all = await client.ListAsync(bucket.Name, new() { PageSize = 2 }).ToListAsync();
        var top = await client.ListAsync(bucket.Name, new() { Delimiter = "/" }).ToListAsync();
        var rest = await client.ListAsync(bucket.Name, new() { Prefix = "d/", StartAfter = Keys[1] }).ToListAsync();

        Assert.Equal(Keys, all.Select(entry => entry.Key));
        Assert.Equal((3, (await bucket.HeadAsync("e")).ETag), (all[4].Length, all[4].ETag));
        Assert.InRange(all[4].LastModified!.Value, DateTimeOffset.UtcNow.AddMinutes(-10), DateTimeOffset.UtcNow.AddMinutes(1));
        Assert.Equal([(Keys[0], false), ("d/", true), ("e", false), ("z/", true)], top.Select(entry => (entry.Key, entry.IsFolder)));
        Assert.Equal(Keys[2..4], rest.Select(entry => entry.Key));
        Assert.Empty(await client.DeleteManyAsync(bucket.Name, [.. Keys, "never there"]));
        Assert.Empty(await client.ListAsync(bucket.Name).ToListAsync());
        await client.DeleteBucketAsync(bucket.Name);
        Assert.False(await client.BucketExistsAsync(bucket.Name));
    }

    [Fact]
    public async Task Empty_pages_are_followed_and_keys_are_decoded_only_if_the_store_says_so()
    {
        await using var store = new ScriptedServer(exchange => exchange.ReplyAsync(200, exchange.Request.Has("continuation-token=a%2B%2520")
            ? "<ListBucketResult><Contents><Key> a+&#233;&amp;%20</Key><Size>1</Size></Contents></ListBucketResult>"
            : "<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>true</IsTruncated><NextContinuationToken>a+%20</NextContinuationToken></ListBucketResult>"));

        Assert.Equal(" a+é&%20", (await Client(store.Url).ListAsync("b").SingleAsync()).Key);
    }

    [Theory]
    [InlineData("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>")]
    [InlineData("<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>same</NextContinuationToken></ListBucketResult>")]
    [InlineData("<ListBucketResult><Contents><Key>k</Key><Size>1</Size></Contents>")]
    [InlineData("<ListBucketResult><Contents><Size>1</Size></Contents></ListBucketResult>")]
    [InlineData("<!DOCTYPE x [<!ENTITY e 'k'>]><ListBucketResult><Contents><Key>&e;</Key><Size>1</Size></Contents></ListBucketResult>")]
    public async Task A_listing_that_cannot_be_trusted_fails(string xml)
    {
        await using var store = new ScriptedServer(exchange => exchange.ReplyAsync(200, xml));

        Assert.Equal("InvalidReply", (await Fails(Client(store.Url).ListAsync("b").ToListAsync())).Code);
    }

    [Fact]
    public async Task An_endless_reply_is_cut_off()
    {
        await using var store = new ScriptedServer(async exchange =>
        {
            await exchange.WriteHeadAsync(200, "Content-Length: 999999999999");
            for (var text = "<ListBucketResult>"; ; text = new string('x', 65536))
            {
                await exchange.WriteAsync(text);
            }
        });

        Assert.Equal("InvalidReply", (await Fails(Client(store.Url, options => options with { MaxAttempts = 1 }).ListAsync("b").ToListAsync())).Code);
    }

    [Fact]
    public async Task A_batch_delete_reports_failures_inside_a_200_and_sends_awkward_keys_singly()
    {
        await using var store = new ScriptedServer(exchange => exchange.ReplyAsync(
            200, "<DeleteResult><Error><Key>7</Key><Code>AccessDenied</Code><Message>No.</Message></Error></DeleteResult>"));

        var failures = await Client(store.Url).DeleteManyAsync("b", [.. Enumerable.Range(0, 1001).Select(i => $"{i}"), "a\rb"]);

        Assert.Equal([new("7", "AccessDenied", "No."), new("7", "AccessDenied", "No.")], failures);
        Assert.Equal(["/b?delete=", "/b?delete=", "/b/a%0Db"], store.Requests.Select(request => request.Target));
        Assert.NotNull(store.Requests.First()["Content-MD5"]);
    }

    [Fact]
    public async Task A_bucket_outside_the_first_region_names_its_own()
    {
        var body = "";
        await using var store = new ScriptedServer(async exchange =>
        {
            body = System.Text.Encoding.UTF8.GetString(await exchange.ReadBodyAsync());
            await exchange.ReplyAsync(200);
        });

        await Client(store.Url, options => options with { Region = "eu-west-1" }).CreateBucketAsync("b");

        Assert.Contains("<LocationConstraint>eu-west-1<", body);
    }
}

using TransferWorker.Model;

namespace TransferWorker.Tests.Messages;

/// <summary>Which S3 events are acted on, which are ignored, and which object each names.</summary>
public sealed class EventKindTests(MinioServer minio) : Rig
{
    private const string Transfer = "Action: transfer, Destination: ./store, Key: '{$path}'";
    private const string AnyBucket = "Sources: { s3: { Prefix: 's3://' } }";

    [Theory]
    [InlineData("PutObject")]
    [InlineData("CopyObject")]
    [InlineData("CompleteMultipartUpload")]
    public async Task A_CloudTrail_event_of_a_write_transfers_its_object_by_the_literal_key(string name)
    {
        var bucket = await BucketAsync(Transfer);
        await bucket.PutAsync("a+b%20.txt", "right"u8.ToArray());
        await bucket.PutAsync("a b .txt", "wrong"u8.ToArray());

        await ProcessAsync(CloudTrail(new { eventName = name, requestParameters = new { bucketName = bucket.Name, key = "a+b%20.txt" } }));

        Assert.Equal("right", File.ReadAllText(Folder[$"store/{Assert.Single(StoredFiles)}"]));
    }

    [Theory]
    [InlineData("GetObject", null)]
    [InlineData("DeleteObject", null)]
    [InlineData("UploadPart", null)]
    [InlineData("PutObjectTagging", null)]
    [InlineData("PutObject", "AccessDenied")]
    public async Task A_CloudTrail_event_that_made_no_object_is_ignored(string name, string? errorCode)
    {
        ConfigureRoute(Transfer, AnyBucket);

        var completion = await ProcessAsync(CloudTrail(new { eventName = name, errorCode, requestParameters = new { bucketName = "b", key = "k" } }));

        Assert.Equal(Completion.Ignored, completion);
    }

    [Theory]
    [InlineData("""{"source":"aws.s3","detail-type":"Object Invented","where":"URL"}""")]
    [InlineData("""{"source":"aws.s3","detail-type":"AWS API Call via CloudTrail","detail":{"eventName":"RenameObject"},"where":"URL"}""")]
    [InlineData("""{"Records":[{"eventSource":"ceph:s3","eventName":"ObjectSynced:Create"}],"where":"URL"}""")]
    public async Task An_unknown_event_is_a_plain_message(string body)
    {
        var bucket = await BucketAsync($"{Transfer}, Source: '{{where}}'");
        await bucket.PutAsync("k", [1]);

        Assert.Equal(Completion.Stored(1), await ProcessAsync(body.Replace("URL", $"s3://{bucket}/k")));
        await FailsAsync("Permanent message/bad_message", body.Replace("where", "other"));
    }

    [Fact]
    public async Task An_unknown_record_among_known_ones_fails_its_message_after_they_are_stored()
    {
        var bucket = await BucketAsync(Transfer);
        await bucket.PutAsync("k", [1]);

        await FailsAsync("Permanent message/bad_message", Bodies.S3Event(Bodies.Record(bucket, "new", eventName: "ObjectInvented:Put"), Bodies.Record(bucket, "k")));

        Assert.Equal(["k"], StoredFiles);
    }

    [Theory]
    [InlineData("a+b.txt", "")]
    [InlineData("a b.txt", "")]
    [InlineData("a+b.txt", ", IfExists: skip")]
    public async Task The_size_and_ETag_of_an_EventBridge_event_decide_between_two_readings_of_its_key(string meant, string setting)
    {
        var bucket = await BucketAsync(Transfer + setting);
        await bucket.PutAsync("a+b.txt", "plus!"u8.ToArray());
        await bucket.PutAsync("a b.txt", "space"u8.ToArray());
        if (setting.Length > 0)
        {
            Folder.Write("store/a b.txt", "space");
        }

        var completion = await ProcessAsync(Created(bucket, "a+b.txt", 5, (await bucket.HeadAsync(meant)).ETag.Trim('"')));

        Assert.Equal(Completion.Stored(5), completion);
        Assert.True(File.Exists(Folder[$"store/{meant}"]));
    }

    [Fact]
    public async Task If_both_readings_exist_and_neither_is_the_events_object_nothing_is_stored()
    {
        var bucket = await BucketAsync(Transfer);
        await bucket.PutAsync("a+b.txt", [1]);
        await bucket.PutAsync("a b.txt", [2]);

        Assert.Contains("EventKeys", (await FailsAsync("Permanent source/changed", Created(bucket, "a+b.txt", 5, "0123"))).Detail);
        Assert.Empty(StoredFiles);
    }

    [Fact]
    public async Task The_only_reading_that_exists_is_stored_though_it_has_been_written_again()
    {
        var bucket = await BucketAsync(Transfer);
        await bucket.PutAsync("a b.txt", [2]);

        Assert.Equal(Completion.Stored(1), await ProcessAsync(Created(bucket, "a+b.txt", 5, "0123")));
    }

    [Fact]
    public async Task An_excluded_key_is_not_looked_for_under_its_other_reading()
    {
        var bucket = await BucketAsync($"{Transfer}, Exclude: ['a b*']");
        await bucket.PutAsync("a b.txt", [2]);

        Assert.Equal(Completion.Ignored, await ProcessAsync(Created(bucket, "a+b.txt", 1, "0123")));
    }

    [Theory]
    [InlineData("s3a://BUCKET/a/k")]
    [InlineData("S3N://BUCKET/a/k")]
    [InlineData("arn:aws:s3:::BUCKET/a/k")]
    [InlineData("arn:aws-us-gov:s3:::BUCKET/a/k")]
    public async Task An_object_may_be_named_in_the_other_usual_ways(string url)
    {
        var bucket = await BucketAsync(Transfer);
        await bucket.PutAsync("a/k", [1]);

        await ProcessAsync(Bodies.Url(url.Replace("BUCKET", bucket.Name)));

        Assert.Equal(["a/k"], StoredFiles);
    }

    [Fact]
    public async Task A_message_that_names_the_very_key_it_would_write_is_a_loop()
    {
        var bucket = await minio.CreateBucketAsync();
        var route = $"Action: transfer, Destination: 's3://{bucket}/pics', Key: '{{$name}}'";
        UseS3(minio.Url);
        await bucket.PutAsync("pics/a.jpg", [1]);
        await bucket.PutAsync("pics/new/b.jpg", [1]);

        ConfigureRoute(route, AnyBucket);
        await FailsAsync("Permanent message/loop", Bodies.Url($"s3://{bucket}/pics/a.jpg"));
        Assert.Equal(Completion.Stored(1), await ProcessAsync(Bodies.Url($"s3://{bucket}/pics/new/b.jpg")));

        ConfigureRoute(route + ", IfExists: skip", AnyBucket);
        Assert.Equal(Completion.Skipped, await ProcessAsync(Bodies.Url($"s3://{bucket}/pics/a.jpg")));
    }

    [Fact]
    public async Task A_rendition_does_not_replace_its_own_source_in_a_folder()
    {
        var source = Folder.Write("store/thumb/a.png", "the original");
        ConfigureRoute(
            "Action: transfer, Destination: ./store, Key: 'full/{$name}', Renditions: { t: { Width: 9, Key: 'thumb/{$stem}.png' } }",
            $"Sources: {{ s: {{ Prefix: 'file://{Folder.Root}' }} }}");

        await FailsAsync("Permanent message/loop", Bodies.Url($"file://{source}"));
    }

    [Fact]
    public async Task An_archive_does_not_replace_a_pointers_payload()
    {
        var bucket = await minio.CreateBucketAsync();
        UseS3(minio.Url);
        ConfigureRoute($"Action: archive, Destination: 's3://{bucket}', Key: '{{id}}'", AnyBucket);
        await bucket.PutAsync("k", """{"id":"k"}"""u8.ToArray());

        await FailsAsync("Permanent message/loop", Bodies.LargePayload(bucket, "k"));
    }

    private static string CloudTrail(object detail) => Event("AWS API Call via CloudTrail", detail);

    private static string Created(TestBucket bucket, string key, int size, string etag) =>
        Event("Object Created", new { bucket = new { name = bucket.Name }, @object = new { key, size, etag } });

    private static string Event(string type, object detail) =>
        Json(new Dictionary<string, object> { ["source"] = "aws.s3", ["detail-type"] = type, ["detail"] = detail });

    private async Task<TestBucket> BucketAsync(string route)
    {
        UseS3(minio.Url);
        ConfigureRoute(route, AnyBucket);
        return await minio.CreateBucketAsync();
    }
}

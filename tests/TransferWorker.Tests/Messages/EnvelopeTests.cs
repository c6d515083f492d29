using System.Text;
using Amazon.S3;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Tests.Messages;

public sealed class EnvelopeTests(MinioServer minio) : Rig
{
    private const string AnyBucket = "Sources: { all: { Prefix: 's3://' } }";
    private const string Transfer = "Action: transfer, Destination: ./store, Key: '{$path}'";

    [Fact]
    public async Task Every_public_sample_gets_the_right_outcome()
    {
        var folder = TestEnvironment.PublicData("events");
        var expected = new Dictionary<string, string[]>
        {
            ["derived/body-extended-client-pointer.json"] = ["example-bucket/3f2b8c1e-7a54-4d0b-9c61-5e8f0a2d4b77", "from/payload"],
            ["derived/body-s3-multi-record-encoded-keys.json"] = [.. ((string[])["red flower.jpg", "this im + age blah.txt", "a@b"]).Select(key => $"lambda-artifacts-deafc19498e3f2df/{key}")],
            ["derived/body-s3-notification.json"] = ["xxx/test.pdf?versionId=yd3d4HaWOT2zguDLvIQLU6ptDTwKBnQV"],
            ["derived/body-s3-testevent.json"] = [],
            ["derived/body-sns-envelope-fifo.json"] = ["users/lessa"],
            ["derived/body-sns-envelope.json"] = ["users/lessa"],
            ["derived/body-sns-wrapped-s3-notification.json"] = ["lambda-artifacts-deafc19498e3f2df/b21b84d653bb07b05b1e6b33684dc11b"],
            ["derived/body-sns-wrapped-s3-testevent.json"] = [],
            ["lambda-dotnet/cloudwatchevents-s3objectcreated.json"] = ["DOC-EXAMPLE-BUCKET1/example-key?versionId=IYV3p45BT0ac8hjHg1houSdS1a.Mro8e"],
            ["lambda-dotnet/cloudwatchevents-s3objectdeleted.json"] = [],
            ["lambda-dotnet/s3-event.json"] = ["sourcebucket/HappyFace.jpg", "sourcebucket/New File.jpg"],
            ["lambda-go/s3-event-with-decoded.json"] = ["sourcebucket/Happy Face.jpg?versionId=version"],
            ["lambda-go/s3-event.json"] = ["sourcebucket/Happy Face.jpg?versionId=version"],
            ["lambda-go/s3-lifecycle-event.json"] = [],
            ["lambda-go/s3-replication-event.json"] = [],
        };
        await using var s3 = new ScriptedServer(exchange => exchange.ReplyAsync(200, """{"username":"payload","from":"from"}"""));
        UseS3(s3.Url);
        ConfigureRoute(Transfer + ", Source: 's3://{from|default:users}/{username}'", AnyBucket);

        Assert.Equal(Directory.GetFiles(folder, "*", SearchOption.AllDirectories).Select(file => Path.GetRelativePath(folder, file)).Order(), expected.Keys.Order());
        foreach (var (file, reads) in expected)
        {
            var before = s3.Requests.Count;
            var completion = await ProcessAsync(File.ReadAllText(Path.Join(folder, file)));

            Assert.Equal(reads, s3.Requests.Skip(before).Select(request => Uri.UnescapeDataString(request.Target[1..])));
            Assert.Equal(reads.Length == 0 ? Outcome.Ignored : Outcome.Stored, completion.Outcome);
        }
    }

    [Fact]
    public async Task An_archive_stores_the_innermost_message_and_reads_SNS_attributes_as_raw_delivery_gives_them()
    {
        const string Inner = "\uFEFF{\r\n\"ID\": \"caf\u00e9 \\\"1\\\"\"\r\n}\r\n";
        ConfigureRoute("Action: archive, Destination: ./store, Key: '{$attr.tenant}/{id|slug}'");

        await ProcessAsync(Bodies.Sns(Bodies.Sns(Inner)));
        await ProcessAsync(Inner, MessageAttribute.Text("tenant", "raw"));

        Assert.Equal(["acme/café-1-", "raw/café-1-"], StoredFiles);
        Assert.All(StoredFiles, key => Assert.Equal(Encoding.UTF8.GetBytes(Inner), File.ReadAllBytes(Folder[$"store/{key}"])));
    }

    [Theory]
    [InlineData("plain text")]
    [InlineData("""{"Type":"Notification","Message":"no topic, so the producer's own"}""")]
    [InlineData("""{"Records":[{"eventSource":"my:app"}]}""")]
    [InlineData("""{"s3BucketName":"b","s3Key":"without the marker attribute"}""")]
    [InlineData("""{"Records":[{"eventSource":"aws:s3","eventName":"ObjectRemoved:Delete"}]}""")]
    public async Task An_archive_stores_what_is_no_envelope_as_it_is(string body)
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: k");

        await ProcessAsync(body);

        Assert.Equal(body, File.ReadAllText(Folder["store/k"]));
    }

    [Fact]
    public async Task A_body_cut_short_after_the_last_field_is_still_a_bad_message()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: '{id}'");

        Assert.Contains("not valid JSON", (await FailsAsync("Permanent message/bad_message", """{"id":1,"rest":"cut""")).Detail);
    }

    [Fact]
    public async Task Envelopes_nest_eight_deep()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: k");
        var nested = Enumerable.Range(0, 8).Aggregate("{}", (body, _) => Bodies.Sns(body));

        Assert.Equal(Completion.Stored(2), await ProcessAsync(nested));
        await FailsAsync("Permanent message/bad_message", Bodies.Sns(nested));
    }

    [Fact]
    public async Task Records_are_decoded_once_read_by_version_and_stored_though_another_fails()
    {
        var bucket = await BucketAsync(Transfer.Replace("{$path}", "{eventTime:yyyy}/{$path}"));
        await bucket.Sdk.PutBucketVersioningAsync(new() { BucketName = bucket.Name, VersioningConfig = new() { Status = VersionStatus.Enabled } });
        var first = await bucket.PutAsync("d/a b+c%20.txt", "old"u8.ToArray());
        await bucket.PutAsync("d/a b+c%20.txt", "new"u8.ToArray());
        await bucket.PutAsync("d/minio", [1]);

        await FailsAsync("Permanent source/not_found", Bodies.Sns(Bodies.S3Event(
            Bodies.Record(bucket, "missing"),
            Bodies.Record(bucket, "d/a+b%2Bc%2520.txt", first),
            Bodies.Record(bucket, "d%2Fminio", eventName: "s3:ObjectCreated:Put", eventSource: "minio:s3"))));

        Assert.Equal(["2026/d/a b+c%20.txt", "2026/d/minio"], StoredFiles);
        Assert.Equal("old", File.ReadAllText(Folder["store/2026/d/a b+c%20.txt"]));
    }

    [Fact]
    public async Task Two_objects_of_one_event_do_not_share_a_key_but_two_versions_of_one_do()
    {
        var bucket = await BucketAsync(Transfer.Replace("{$path}", "{$name}"));
        await bucket.Sdk.PutBucketVersioningAsync(new() { BucketName = bucket.Name, VersioningConfig = new() { Status = VersionStatus.Enabled } });
        var (older, newer) = (await bucket.PutAsync("a/x", "old"u8.ToArray()), await bucket.PutAsync("a/x", "new"u8.ToArray()));
        await bucket.PutAsync("b/x", "other"u8.ToArray());

        var failure = await FailsAsync(
            "Permanent message/collision", Bodies.S3Event(Bodies.Record(bucket, "a/x", older), Bodies.Record(bucket, "b/x"), Bodies.Record(bucket, "a/x", newer)));

        Assert.Contains($"s3://{bucket}/b/x", failure.Detail);
        Assert.Equal("new", File.ReadAllText(Folder["store/x"]));
    }

    [Theory]
    [InlineData("ObjectRemoved:DeleteMarkerCreated", "k")]
    [InlineData("s3:ObjectCreated:PutTagging", "k")]
    [InlineData("ObjectCreated:Put", "folder/")]
    public async Task An_event_that_asks_for_nothing_is_ignored(string name, string key)
    {
        ConfigureRoute(Transfer, AnyBucket);

        Assert.Equal(Completion.Ignored, await ProcessAsync(Bodies.S3Event(Bodies.Record("b", key, eventName: name))));
    }

    [Theory]
    [InlineData("auto", "a b", "a b")]
    [InlineData("auto", "a+b", "a+b")]
    [InlineData("raw", "a b,a+b", "a+b")]
    [InlineData("encoded", "a+b", null)]
    public async Task An_EventBridge_key_is_tried_decoded_and_then_raw(string setting, string existing, string? stored)
    {
        var bucket = await BucketAsync($"{Transfer}, EventKeys: {setting}");
        await Task.WhenAll(existing.Split(',').Select(key => bucket.PutAsync(key, [1])));

        var error = await Record.ExceptionAsync(() => ProcessAsync(Bodies.EventBridge(bucket, "a+b")));

        Assert.Equal((stored, stored is null), (StoredFiles.SingleOrDefault(), error is TransferException));
    }

    [Fact]
    public async Task A_pointer_stands_for_its_payload_which_may_be_an_envelope_again()
    {
        var bucket = await BucketAsync(Transfer);
        await bucket.PutAsync("file", "content"u8.ToArray());
        await bucket.PutAsync("payload", Encoding.UTF8.GetBytes(Bodies.Sns(Bodies.S3Event(Bodies.Record(bucket, "file")))));
        await bucket.PutAsync("self", Encoding.UTF8.GetBytes(Bodies.LargePayload(bucket, "self")));

        Assert.Equal(Completion.Stored(7), await ProcessAsync(Bodies.Sns(Bodies.LargePayload(bucket, "payload", "com.amazon.sqs.javamessaging.MessageS3Pointer"))));
        Assert.Equal(Completion.Stored(7), await ProcessAsync(Json(new { s3BucketName = bucket.Name, s3Key = "payload" }), MessageAttribute.Text("SQSLargePayloadSize", "9")));
        await FailsAsync("Permanent message/bad_message", Bodies.LargePayload(bucket, "self"));
    }

    [Fact]
    public async Task A_large_payload_is_archived_whole_and_its_unread_fields_are_never_defaulted()
    {
        var bucket = await BucketAsync("Action: archive, Destination: ./store, Key: '{id|default:none}'");
        var filler = new string('x', 3 << 20);
        await bucket.PutAsync("early", Encoding.UTF8.GetBytes(Json(new { id = "k", filler })));
        await bucket.PutAsync("late", Encoding.UTF8.GetBytes(Json(new { filler, id = "k" })));

        await ProcessAsync(Bodies.LargePayload(bucket, "early"));

        Assert.Equal(await bucket.HashAsync("early"), Payload.Hash(File.ReadAllBytes(Folder["store/k"])));
        Assert.Contains("first 1 MiB", (await FailsAsync("Permanent message/bad_message", Bodies.LargePayload(bucket, "late"))).Detail);
    }

    [Fact]
    public async Task A_pointer_needs_an_allowed_source()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: k");

        await FailsAsync("Permanent source/not_allowed", Bodies.LargePayload("bucket", "key"));
    }

    [Theory]
    [InlineData("transfer", "copies/{$name}")]
    [InlineData("archive", "copies/{$id}")]
    public async Task An_event_for_the_routes_own_output_is_caught(string action, string key)
    {
        var bucket = await minio.CreateBucketAsync();
        UseS3(minio.Url);
        ConfigureRoute($"Action: {action}, Destination: 's3://{bucket}/out', Key: '{key}'", AnyBucket);
        await bucket.PutAsync("out/incoming", [1]);

        await ProcessAsync(Bodies.S3Event(Bodies.Record(bucket, "out/incoming")));

        await FailsAsync("Permanent message/loop", Bodies.S3Event(Bodies.Record(bucket, Assert.Single(await bucket.KeysAsync("out/copies/")))));
    }

    [Fact]
    public void A_mangled_envelope_opens_or_is_a_bad_message()
    {
        var (record, content) = (Bodies.S3Event(Bodies.Record("b", "k"), 7), new MessageContent());
        foreach (var body in ((string[])[record, Bodies.Sns(record), Bodies.EventBridge("b", "k"), Bodies.LargePayload("b", "k")]).SelectMany(body => Mangler.Texts(body, 4000)))
        {
            content.Load(new QueueMessage(MessageFields.Pack(body)) { Id = "id" });

            Assert.True(Record.Exception(() => Envelopes.Open(content)) is null or TransferException { Failure.Reason: Reason.BadMessage }, body);
            content.Clear();
        }
    }

    private async Task<TestBucket> BucketAsync(string route)
    {
        UseS3(minio.Url);
        ConfigureRoute(route, AnyBucket);
        return await minio.CreateBucketAsync();
    }
}

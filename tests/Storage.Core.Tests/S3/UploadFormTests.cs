using System.IO.Pipelines;
using System.Text.Json;
using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

/// <summary>The ways to give the client an object's bytes.</summary>
public sealed class UploadFormTests(MinioServer minio, MinioTlsServer tls) : ClientTest
{
    private const int Length = (2 * Part) + 1000;

    private static readonly byte[] Bytes = Payload.Bytes(1, Length);

    [Fact]
    public async Task A_file_is_retried_from_disk_through_a_few_blocks()
    {
        var (bucket, once, mostInUse) = (await minio.CreateBucketAsync(), new Times(1), 0L);
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange =>
        {
            mostInUse = Math.Max(mostInUse, Pool.BytesInUse);
            return exchange.Request.Has("partNumber=2") && once.Take() ? exchange.ResetAsync() : null;
        });
        using var folder = new TempFolder();
        await using var file = File.OpenRead(folder.Write("f", [9, .. Bytes]));
        file.ReadByte();
        var progress = new Totals();

        await Client(proxy.Url).UploadAsync(bucket.Name, "k", file, options: new() { Progress = progress });

        Assert.True(once.AreSpent);
        Assert.Equal(Bytes, await bucket.BytesAsync("k"));
        Assert.InRange(mostInUse, 1, 3 * Pool.MaxBufferSize);
        Assert.Equal((3, Length), (progress.Count, progress[^1]));
    }

    [Theory]
    [InlineData("CreateMultipartUpload", Length, 100)]
    [InlineData("UploadPart", Length, 100)]
    [InlineData("UploadPart", Length, Length + 1)]
    [InlineData("UploadPart", Length, Length)]
    [InlineData("PutObject", 2 * Part, 100)]
    [InlineData("PutObject", 2 * Part, Length)]
    public async Task A_file_that_changes_is_not_published(string during, int oldLength, int newLength)
    {
        var (bucket, once) = (await minio.CreateBucketAsync(), new Times(1));
        using var folder = new TempFolder();
        await using var file = new FileStream(folder.Write("f", Bytes[..oldLength]), FileMode.Open, FileAccess.Read, FileShare.ReadWrite);
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange =>
        {
            if (exchange.Request.Operation == during && once.Take())
            {
                using var writer = new FileStream(file.Name, FileMode.Create, FileAccess.Write, FileShare.ReadWrite);
                writer.Write(Payload.Bytes(newLength == oldLength ? 2 : 1, newLength));
            }

            return null;
        });

        var failure = await Assert.ThrowsAsync<IOException>(async () => await Client(proxy.Url).UploadAsync(bucket.Name, "k", file));

        Assert.Contains("changed", failure.Message);
        Assert.Equal((0, 0), ((await bucket.KeysAsync()).Count, await bucket.CountOpenUploadsAsync("k")));
    }

    [Fact]
    public async Task A_pipe_and_a_sequence_are_stored()
    {
        var (bucket, client) = (await tls.CreateBucketAsync(), Client(tls.Url));
        var pipe = new Pipe(new PipeOptions(pauseWriterThreshold: 0));
        await pipe.Writer.WriteAsync(Bytes);
        await pipe.Writer.CompleteAsync();
        var segments = (await pipe.Reader.ReadAsync()).Buffer;

        await client.PutAsync(bucket.Name, "sequence", segments);
        pipe.Reader.AdvanceTo(segments.Start);
        await client.UploadAsync(bucket.Name, "pipe", pipe.Reader);

        Assert.False(segments.IsSingleSegment);
        Assert.Equal(Bytes, await bucket.BytesAsync("sequence"));
        Assert.Equal(Bytes, await bucket.BytesAsync("pipe"));
    }

    [Theory]
    [InlineData(0)]
    [InlineData(Part)]
    [InlineData(Length)]
    public async Task A_written_stream_is_published_by_its_commit_alone(int length)
    {
        var (bucket, client) = (await tls.CreateBucketAsync(), Client(tls.Url));
        using (var abandoned = client.OpenWrite(bucket.Name, "abandoned"))
        {
            abandoned.Write(Bytes, 0, length);
        }

        await using var stream = client.OpenWrite(bucket.Name, "k");
        await stream.WriteAsync(Bytes.AsMemory(0, length));
        await stream.FlushAsync();
        Assert.Empty(await bucket.KeysAsync());

        Assert.Equal(length, (await stream.CommitAsync()).Length);
        Assert.Equal(Bytes[..length], await bucket.BytesAsync("k"));
        Assert.Equal(0, await bucket.CountOpenUploadsAsync("abandoned"));
    }

    [Fact]
    public async Task After_a_failed_write_a_commit_publishes_nothing()
    {
        var (bucket, client) = (await minio.CreateBucketAsync(), Client(minio.Url));
        await using var refused = client.OpenWrite("no-such-bucket", "k");
        await using var cancelled = client.OpenWrite(bucket.Name, "k");

        Assert.Equal("NoSuchBucket", (await Assert.ThrowsAsync<S3Exception>(() => refused.WriteAsync(Bytes).AsTask())).Code);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled.WriteAsync(Bytes, new CancellationToken(canceled: true)).AsTask());
        await Assert.ThrowsAsync<IOException>(cancelled.CommitAsync);
        Assert.Empty(await bucket.KeysAsync());
    }

    [Fact]
    public async Task A_manual_upload_can_be_stored_and_finished_by_another_client()
    {
        var (bucket, first, second) = (await tls.CreateBucketAsync(), Client(tls.Url), Client(tls.Url));
        var (upload, dropped) = (await first.CreateMultipartUploadAsync(bucket.Name, "k"), await first.CreateMultipartUploadAsync(bucket.Name, "k"));
        var saved = JsonSerializer.Serialize(await first.UploadPartAsync(upload, 2, Bytes.AsMemory(Part)));

        upload = JsonSerializer.Deserialize<MultipartHandle>(JsonSerializer.Serialize(upload))!;
        UploadedPart[] parts = [JsonSerializer.Deserialize<UploadedPart>(saved), await second.UploadPartAsync(upload, 1, Bytes.AsMemory(0, Part))];
        await Assert.ThrowsAsync<InvalidOperationException>(() => second.CompleteMultipartUploadAsync(upload, parts[..1]));
        await second.CompleteMultipartUploadAsync(upload, parts);
        await second.AbortMultipartUploadAsync(dropped);

        Assert.Equal(Bytes, await bucket.BytesAsync("k"));
        Assert.Equal(0, await bucket.CountOpenUploadsAsync("k"));
    }

    [Fact]
    public async Task A_copy_keeps_type_and_metadata_unless_given_its_own()
    {
        var (bucket, client) = (await minio.CreateBucketAsync(), Client(minio.Url));
        await client.PutAsync(bucket.Name, "a b+c", "bytes"u8.ToArray(), new() { ContentType = "image/png", ContentDisposition = "attachment", Metadata = new() { ["by"] = "é 100%" } });

        await client.CopyAsync(bucket.Name, "a b+c", bucket.Name, "kept");
        await client.CopyAsync(bucket.Name, "a b+c", bucket.Name, "own", new() { ContentType = "text/csv" });

        var (kept, own) = ((await client.HeadAsync(bucket.Name, "kept"))!, (await client.HeadAsync(bucket.Name, "own"))!);
        Assert.Equal(("bytes", "image/png", "attachment", "é 100%"), (await bucket.TextAsync("kept"), kept.ContentType, kept.ContentDisposition, kept.Metadata["By"]));
        Assert.Equal(("text/csv", 0), (own.ContentType, own.Metadata.Count));
        Assert.Equal("NoSuchKey", (await Assert.ThrowsAsync<S3Exception>(() => client.CopyAsync(bucket.Name, "missing", bucket.Name, "k"))).Code);
    }

    [Fact]
    public async Task Presigned_requests_work_as_signed_and_no_other_way()
    {
        const string Key = "a b+é%.txt";
        var (bucket, client, minute) = (await minio.CreateBucketAsync(), Client(minio.Url), TimeSpan.FromMinutes(1));
        using var http = new HttpClient();
        var put = await client.PresignPutAsync(bucket.Name, Key, minute, length: 5, new() { ContentType = "text/csv" });
        var get = await client.PresignGetAsync(bucket.Name, Key, minute, "attachment; filename=\"a b.txt\"");

        Assert.Equal((403, 200), (await PutAsync("longer"), await PutAsync("bytes")));
        using var reply = await http.GetAsync(get.Url);
        Assert.Equal(("bytes", "attachment"), (await reply.Content.ReadAsStringAsync(), reply.Content.Headers.ContentDisposition?.DispositionType));
        await Assert.ThrowsAsync<ArgumentOutOfRangeException>(async () => await client.PresignGetAsync(bucket.Name, Key, TimeSpan.FromDays(8)));

        async Task<int> PutAsync(string body) =>
            (int)(await http.PutAsync(put.Url, new StringContent(body, new System.Net.Http.Headers.MediaTypeHeaderValue(put.Headers["content-type"])))).StatusCode;
    }
}

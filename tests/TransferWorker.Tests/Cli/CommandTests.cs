using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Tests.Cli;

public sealed class CommandTests(MinioServer minio, SqsServer sqs) : Rig
{
    private const string Archive = "Action: archive, Destination: ./store, Key: '{id}'";

    [Fact]
    public async Task The_demo_stores_its_samples_and_can_be_run_again_but_not_over_other_files()
    {
        Variables["Routes__events__Queue"] = "somewhere-real";

        var output = await RunAsync($"demo {Folder["demo"]}");

        Assert.Contains("Stored 509 objects", output);
        Assert.Matches("product=my_product/dt=2026-04-11/[0-9a-f]{32}.jsonl.gz", output);
        Assert.Contains("A1/thumb/1-side.webp  (", output);
        Assert.Matches("""transfer\.stored.*"listing":"A1".*"key":"A1/1-side.png".*""", output);
        Assert.Equal(File.ReadAllBytes(Folder["demo/samples/tour.mp4"]), File.ReadAllBytes(Folder["demo/store/files/north-motors/tour.mp4"]));
        await RunAsync($"demo {Folder["demo"]}");
        File.AppendAllText(Folder["demo/transfer-worker.yaml"], "# Edited");
        Assert.Contains("new or empty folder", await RunAsync($"demo {Folder["demo"]}", status: 2));
    }

    [Theory]
    [InlineData("{\"id\":1}\n{\"id\":\"2é}\\\"\"}", "utf-8")]
    [InlineData("\uFEFF\r\n{\"id\":1}\r\n\r\n\uFEFF{\"id\":\"2é}\\\"\"}\r\n\x1A", "utf-8")]
    [InlineData("[\n  {\"id\":1},\n  {\"id\":\"2é}\\\"\"}\n]\n[]", "utf-8")]
    [InlineData("\uFEFF{\"id\":1}\r\n{\"id\":\"2é}\\\"\"}", "utf-16")]
    public async Task Send_takes_files_as_people_save_them(string text, string encoding)
    {
        ConfigureRoute(Archive);

        Assert.Contains("Sent 2 messages", await RunAsync($"send --route R {Folder.Write("in.json", Encoding.GetEncoding(encoding).GetBytes(text))}"));
        await RunAsync("--until-empty");

        Assert.Equal(["{\"id\":1}", "{\"id\":\"2é}\\\"\"}"], StoredFiles.Select(key => File.ReadAllText(Folder[$"store/{key}"])));
    }

    [Theory]
    [InlineData("{\"id\":1}\n\n{\"id\":}", "line 3: It is not valid JSON")]
    [InlineData("{\"id\":1}\n{\"id\":2\n{\"id\":3}", "line 2: The message that starts here never ends")]
    [InlineData("{\"id\":1}\nid,name", "line 2: A message must be a JSON object")]
    [InlineData("[{\"id\":1} {\"id\":2}]", "needs a ','")]
    [InlineData("[\"a\",\"b\"]", "must be a JSON object")]
    [InlineData("{\"id\":\"caf\u00e9\"}", "Save it as UTF-8")]
    public async Task Send_refuses_malformed_input_and_sends_none_of_it(string text, string expected)
    {
        ConfigureRoute(Archive);

        var command = Start("send --route r", Encoding.Latin1.GetBytes(text));

        Assert.Equal(2, await command.Status);
        Assert.Contains(expected, command.Output);
        Assert.False(Directory.Exists(Folder["queue"]));
    }

    [Fact]
    public async Task Send_keeps_an_extended_client_pointer_whole()
    {
        ConfigureRoute(Archive);

        Assert.Contains("Sent 1 message ", await RunAsync("send --route r", input: Bodies.LargePayload("b", "k")));
    }

    [Theory]
    [InlineData("chek", "Did you mean check?")]
    [InlineData("send", "--route")]
    [InlineData("send --route rr", "Did you mean r?")]
    [InlineData("send --route r missing.json", "missing.json cannot be read")]
    [InlineData("run --config missing.yaml", "missing.yaml cannot be read")]
    [InlineData("run --urls nonsense", "cannot listen on nonsense")]
    public async Task Wrong_usage_exits_2_and_says_why(string arguments, string expected)
    {
        ConfigureRoute(Archive);

        Assert.Contains(expected, await RunAsync(arguments, status: 2));
    }

    [Fact]
    public async Task Check_tries_everything_previews_keys_and_changes_nothing()
    {
        var (queue, bucket) = (await sqs.CreateQueueAsync(), await minio.CreateBucketAsync());
        await using var files = ScriptedServer.Payloads();
        await queue.SendAsync("{}");
        UseS3(minio.Url);
        UseSqs(sqs.Url);
        ConfigureRoute(
            $"Queue: '{queue}', Action: transfer, Destination: 's3://{bucket}/p', Key: '{{$attr.a}}/{{$name}}'",
            $"Sources: {{ a: {{ Prefix: '{files.Url}' }}, b: {{ Prefix: 's3://{bucket}/in' }}, c: {{ Prefix: 'file://{Folder.Root}' }} }}");

        var output = await RunAsync("check --route r --message - --attribute a=1", input: Bodies.Url($"{files.Url}/x/a%20b.jpg?sig=hunter2"));

        Assert.Contains($"message 1: {files.Url}/x/a b.jpg -> s3://{bucket}/p/1/a b.jpg\n", output);
        var verdicts = output.TrimEnd().Split('\n').Select(line => line.Split(' ')[0]);
        Assert.Equal(["maybe", "maybe", "maybe", "ok", "ok", "ok", "ok"], verdicts.Order());
        Assert.Equal(((1, 0), 0, 0), (await queue.CountAsync(), (await bucket.KeysAsync()).Count, await bucket.CountOpenUploadsAsync("p/transfer-worker-probe")));
    }

    [Fact]
    public async Task Check_names_each_thing_that_fails()
    {
        await Task.WhenAll(minio.StartAsync(), sqs.StartAsync());
        UseS3(minio.Url);
        UseSqs(sqs.Url);
        ConfigureRoute(
            $"Queue: '{sqs.Url}/000000000000/missing', Action: transfer, Destination: 's3://missing', Key: '{{id}}'",
            $"Sources: {{ a: {{ Prefix: '{TestEnvironment.DeadUrl}' }}, b: {{ Prefix: 's3://missing' }}, c: {{ Prefix: 'file://{Folder["missing"]}' }} }}");

        var output = await RunAsync("check --message -", status: 1, input: Bodies.Url("https://elsewhere.example/a"));

        Assert.Equal(6, output.Split('\n').Count(line => line.StartsWith("FAIL", StringComparison.Ordinal)));
        Assert.All(["Check the queue's URL", "Create the bucket", "cannot be reached", "Is it mounted?", "Add a Prefix"], remedy => Assert.Contains(remedy, output));
    }

    [Theory]
    [InlineData("GET https://u:hunter2@h.example/a?sig=hunter2 failed", "GET https://h.example/a failed")]
    [InlineData("src=//cdn.example/a?sig=hunter2 and s3://bucket//what?.txt", "src=//cdn.example/a and s3://bucket//what?.txt")]
    [InlineData("one\r\ntwo\e[31m", "one  two [31m")]
    public void Foreign_text_is_cleaned_before_it_is_logged(string text, string expected) => Assert.Equal(expected, SafeText.Clean(text));
}

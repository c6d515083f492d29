using System.Net;
using System.Net.Sockets;
using System.Text;
using TransferWorker.Tests.Compatibility;

namespace TransferWorker.Tests.Gateway;

public sealed class GatewayFramingTests : Rig
{
    private const string Form = "--b\r\nContent-Disposition: form-data; name=f; filename=a\r\n\r\nbytes\r\n--b--\r\n";

    [Theory]
    [InlineData("Content-Encoding: aws-chunked\r\nTransfer-Encoding: chunked")]
    [InlineData("Content-Encoding: identity\r\nContent-Encoding: AWS-Chunked\r\nTransfer-Encoding: chunked")]
    [InlineData("x-amz-content-sha256: STREAMING-UNSIGNED-PAYLOAD-TRAILER\r\nTransfer-Encoding: chunked")]
    [InlineData("X-Amz-Decoded-Content-Length: 5\r\nTransfer-Encoding: chunked")]
    [InlineData("Transfer-Encoding: gzip, chunked")]
    [InlineData("Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked")]
    [InlineData("Transfer-Encoding: chunked, chunked")]
    public async Task A_body_whose_framing_would_be_stored_is_refused(string headers)
    {
        var port = await StartAsync();

        string[] statuses =
        [
            await SendAsync(port, "PUT /files/r/a", headers, "5\r\nbytes\r\n0\r\n\r\n"),
            await SendAsync(port, "POST /files/r", $"{headers}\r\nContent-Type: multipart/form-data; boundary=b", Form),
            await SendAsync(port, "POST /jobs/r", headers, "{}"),
        ];

        Assert.Equal(["415", "415", "415"], statuses);
        Assert.Empty(StoredFiles);
    }

    [Fact]
    public async Task Plain_chunks_are_stored_without_their_framing()
    {
        var port = await StartAsync();

        var status = await SendAsync(port, "PUT /files/r/a", "x-amz-content-sha256: UNSIGNED-PAYLOAD\r\nTransfer-Encoding: Chunked", "bytes");

        Assert.Equal(("201", "bytes"), (status, File.ReadAllText(Folder["store/a"])));
    }

    [Theory]
    [InlineData("?group=tenant", "tenant")]
    [InlineData("", null)]
    public async Task A_job_on_a_standard_queue_has_the_group_it_was_given(string query, string? group)
    {
        var port = await StartAsync();

        Assert.Equal("202", await SendAsync(port, $"POST /jobs/r{query}", "Transfer-Encoding: chunked", "{}"));

        // The job names no file, so it ends as a dead letter.
        await Eventually.True(() => StoredMessage.AllIn(Folder["dead.fifo"]).Count == 1);
        var letter = StoredMessage.AllIn(Folder["dead.fifo"])[0].Header["group"]!.ToString();
        Assert.Equal(group, Guid.TryParse(letter, out _) ? null : letter);
    }

    private static async Task<string> SendAsync(int port, string request, string headers, string body)
    {
        using var client = new TcpClient();
        await client.ConnectAsync(IPAddress.Loopback, port);
        var head = $"{request} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {GatewayClient.Token}\r\n{headers}\r\n\r\n";
        await client.GetStream().WriteAsync(Encoding.ASCII.GetBytes($"{head}{body.Length:x}\r\n{body}\r\n0\r\n\r\n"));
        using var reply = new StreamReader(client.GetStream());
        return (await reply.ReadLineAsync())!.Split(' ')[1];
    }

    private async Task<int> StartAsync()
    {
        ConfigureRoute("Queue: queue, DeadLetterQueue: dead.fifo, Action: transfer, Destination: store, Key: '{$name}'", $$"""
            Sources: { local: { Prefix: 'file://{{Folder.Root}}' } }
            Gateway: { Urls: 'http://127.0.0.1:0', Clients: { writer: { Token: {{GatewayClient.Token}}, Access: write, Routes: r } } }
            """);
        var worker = Start("run");
        await worker.LogsAsync("GatewayStarted");
        return new Uri(LogLines.Events(worker.Output.Split('\n'), "GatewayStarted").Single().GetProperty("url").GetString()!).Port;
    }
}

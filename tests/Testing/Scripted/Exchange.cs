using System.Globalization;
using System.Text;

namespace Testing.Scripted;

/// <summary>One request, and the ways a script can answer it.</summary>
public sealed class Exchange(Request request, Connection connection)
{
    private static readonly HttpClient Upstream = new(new SocketsHttpHandler { AllowAutoRedirect = false, UseCookies = false, UseProxy = false });
    private static readonly string[] Framing = ["Content-Length", "Transfer-Encoding", "Connection", "Expect"];

    private byte[]? _body;

    public Request Request => request;

    public Connection Connection => connection;

    public async Task<byte[]> ReadBodyAsync()
    {
        if (_body is null)
        {
            await (request["Expect"] is null ? Task.CompletedTask : WriteAsync("HTTP/1.1 100 Continue\r\n\r\n"));
            _body = new byte[int.Parse(request["Content-Length"] ?? "0", CultureInfo.InvariantCulture)];
            await connection.ReadAsync(_body);
        }

        return _body;
    }

    public async Task WriteAsync(string text) => await connection.WriteAsync(Encoding.UTF8.GetBytes(text));

    public Task WriteHeadAsync(int status, params IEnumerable<string> headers) => WriteAsync($"HTTP/1.1 {status} Scripted\r\n{string.Concat(headers.Select(header => header + "\r\n"))}\r\n");

    public Task ReplyAsync(int status, string body = "", params string[] headers) => ReplyAsync(new Reply(status, body, headers));

    public async Task ReplyAsync(Reply reply)
    {
        await ReadBodyAsync();
        var hasLength = reply.Headers.Any(header => header.StartsWith("Content-Length", StringComparison.OrdinalIgnoreCase));
        await WriteHeadAsync(reply.Status, hasLength ? reply.Headers : [.. reply.Headers, $"Content-Length: {reply.Body.Length}"]);
        await connection.WriteAsync(request.Method == "HEAD" ? [] : reply.Body);
    }

    /// <summary>Announces the whole reply, sends the start of its body, and hangs up.</summary>
    public async Task BreakOffAsync(Reply reply, int after)
    {
        await ReplyAsync(reply with { Body = reply.Body[..after], Headers = [.. reply.Headers, $"Content-Length: {reply.Body.Length}"] });
        connection.Dispose();
    }

    public Task ResetAsync()
    {
        connection.Reset();
        return Task.CompletedTask;
    }

    public Task HangAsync() => Task.Delay(Timeout.Infinite, connection.Stop);

    public async Task ForwardAsync(string upstream) => await ReplyAsync(await FetchAsync(upstream));

    /// <summary>Lets the real server carry the request out, and loses its reply.</summary>
    public async Task LoseReplyAsync(string upstream)
    {
        await FetchAsync(upstream);
        connection.Reset();
    }

    /// <summary>The real server's reply. The Host header goes along, so a signature stays valid.</summary>
    public async Task<Reply> FetchAsync(string upstream, byte[]? otherBody = null)
    {
        var url = new Uri(upstream + request.Target, new UriCreationOptions { DangerousDisablePathAndQueryCanonicalization = true });
        using var message = new HttpRequestMessage(new HttpMethod(request.Method), url);
        message.Content = request["Content-Length"] is null ? null : new ByteArrayContent(otherBody ?? await ReadBodyAsync());
        foreach (var (name, value) in request.Headers.ExceptBy(Framing, header => header.Key, StringComparer.OrdinalIgnoreCase))
        {
            _ = message.Headers.TryAddWithoutValidation(name, value) || message.Content!.Headers.TryAddWithoutValidation(name, value);
        }

        using var response = await Upstream.SendAsync(message, connection.Stop);
        var headers = response.Headers.NonValidated.Concat(response.Content.Headers.NonValidated)
            .ExceptBy(request.Method == "HEAD" ? Framing[1..] : Framing, header => header.Key, StringComparer.OrdinalIgnoreCase);
        return new Reply((int)response.StatusCode, await response.Content.ReadAsByteArrayAsync(), [.. headers.Select(header => $"{header.Key}: {header.Value}")]);
    }

    public async Task ReplyWithPayloadAsync()
    {
        var path = request.Path.Split('/');
        if (path.Length < 4 || !int.TryParse(path[1], out var seed) || !long.TryParse(path[2], out var length))
        {
            await ReplyAsync(404);
            return;
        }

        var isChunked = request.Has("chunked");
        await WriteHeadAsync(200, isChunked ? "Transfer-Encoding: chunked" : $"Content-Length: {length}");
        using var payload = new Payload(seed, length);
        var buffer = new byte[64 * 1024];
        for (int read; (read = payload.Read(buffer)) > 0;)
        {
            await WriteAsync(isChunked ? $"{read:x}\r\n" : "");
            await connection.WriteAsync(buffer.AsMemory(0, read));
            await WriteAsync(isChunked ? "\r\n" : "");
        }

        await WriteAsync(isChunked ? "0\r\n\r\n" : "");
    }
}

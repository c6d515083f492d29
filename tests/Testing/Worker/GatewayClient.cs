using System.Net.Http.Headers;
using System.Text.Json;

namespace Testing.Worker;

public static class GatewayClient
{
    public const string Token = "the-writers-own-token";

    public static async Task<string> GatewayUrlAsync(this ChildProcess worker)
    {
        await worker.Port().UrlAsync();
        return LogLines.Events(worker.Lines, "GatewayStarted").Single().GetProperty("url").GetString()!;
    }

    public static HttpClient Create(string url, string? token = Token)
    {
        var client = TestCertificate.CreateTrustingClient();
        (client.BaseAddress, client.DefaultRequestHeaders.Authorization) = (new Uri(url), token is null ? null : new AuthenticationHeaderValue("Bearer", token));
        return client;
    }

    /// <summary>Checks a reply's status, and returns its JSON.</summary>
    public static async Task<JsonElement> GivesAsync(this Task<HttpResponseMessage> call, int status)
    {
        using var reply = await call;
        var body = await reply.Content.ReadAsStringAsync();
        Xunit.Assert.True((int)reply.StatusCode == status, $"{reply.RequestMessage?.Method} {reply.RequestMessage?.RequestUri} gave {(int)reply.StatusCode}, not {status}: {body}");
        Xunit.Assert.True(status < 400 || reply.Content.Headers.ContentType?.MediaType == "application/problem+json");
        return body.StartsWith('{') ? JsonDocument.Parse(body).RootElement : default;
    }

    public static string[] Each(this JsonElement reply, string property) => [.. reply.GetProperty("files").EnumerateArray().Select(file => file.GetProperty(property).ToString())];
}

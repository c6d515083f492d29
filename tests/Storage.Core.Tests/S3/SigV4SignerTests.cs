using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using Storage.Common;
using Storage.Core.S3;
using Storage.Core.S3.Signing;

namespace Storage.Core.Tests.S3;

public sealed class SigV4SignerTests
{
    private static readonly DateTime Now = new(2026, 1, 1, 23, 59, 59, DateTimeKind.Utc);
    private static readonly S3Credentials Credentials = new("id", "secret", "token");

    [Theory]
    [InlineData("header")]
    [InlineData("query")]
    public void Passes_the_AWS_signing_suite(string form)
    {
        // S3 never normalises a path, so the seven "-normalized" twins are not for it.
        var cases = Directory.GetDirectories(TestEnvironment.PublicData("sigv4")).Where(folder => !folder.EndsWith("-normalized", StringComparison.Ordinal)).ToList();

        Assert.Equal(31, cases.Count);
        Assert.All(cases, folder => Assert.Equal(File.ReadAllText(Path.Join(folder, $"{form}-signature.txt")), SignCase(folder, presigns: form == "query")));
    }

    [Fact]
    public void Signing_into_a_span_allocates_nothing()
    {
        var (signer, query, headers) = (new SigV4Signer("eu-west-1", "s3"), new QueryList(), new HeaderList());
        query.Add("partNumber", "1");
        headers.Add("host", "bucket.example.com");

        // Temporary keys come with tokens of a kilobyte or more.
        var credentials = new S3Credentials("id", "secret", new string('t', 3000));

        Assert.Equal(0, Allocation.OfThousand(() =>
        {
            var authorization = new TextBuilder(stackalloc char[512]);
            signer.Authorize(Request(query, headers), credentials, Now, ref authorization);
        }));
    }

    [Fact]
    public void The_cached_key_gives_way_to_a_new_day_and_a_new_secret()
    {
        var used = new SigV4Signer("eu-west-1", "s3");
        var first = Sign(used, Credentials, Now);

        foreach (var (credentials, time) in new[] { (Credentials, Now.AddSeconds(1)), (new S3Credentials("id", "rotated", "token"), Now.AddSeconds(1)) })
        {
            Assert.Equal(Sign(new SigV4Signer("eu-west-1", "s3"), credentials, time), Sign(used, credentials, time));
            Assert.NotEqual(first, Sign(used, credentials, time));
        }
    }

    private static SignableRequest Request(QueryList query, HeaderList headers) =>
        new() { Method = "PUT", Path = "/a%20b", Query = query, Headers = headers, PayloadHash = SigV4Signer.UnsignedPayload };

    private static string Sign(SigV4Signer signer, S3Credentials credentials, DateTime time)
    {
        var authorization = new TextBuilder(new char[512]);
        signer.Authorize(Request(new(), new()), credentials, time, ref authorization);
        return authorization.ToString();
    }

    private static string SignCase(string folder, bool presigns)
    {
        var context = JsonDocument.Parse(File.ReadAllText(Path.Join(folder, "context.json"))).RootElement;
        var keys = context.GetProperty("credentials");
        var token = keys.TryGetProperty("token", out var found) && !IsSet("omit_session_token") ? found.GetString() : null;
        var credentials = new S3Credentials(keys.GetProperty("access_key_id").GetString()!, keys.GetProperty("secret_access_key").GetString()!, token);
        var time = context.GetProperty("timestamp").GetDateTimeOffset().UtcDateTime;

        var parts = File.ReadAllText(Path.Join(folder, "request.txt")).Split("\n\n", 2);
        var lines = parts[0].Replace("\n ", "\t ").Split('\n', StringSplitOptions.RemoveEmptyEntries);
        var start = lines[0][..lines[0].LastIndexOf(' ')].Split(' ', 2);
        var target = start[1].Split('?', 2);
        var (query, headers) = (new QueryList(), new HeaderList());
        var path = new TextBuilder(new char[512]);
        UriText.AppendPath(ref path, target[0]);
        foreach (var pair in target.Skip(1).SelectMany(text => text.Split('&')).Select(parameter => parameter.Split('=', 2)))
        {
            query.Add(Uri.UnescapeDataString(pair[0]), Uri.UnescapeDataString(pair[1]));
        }

        foreach (var header in lines[1..].Select(line => line.Split(':', 2)))
        {
            headers.Add(header[0], header[1]);
        }

        var hash = Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(parts.ElementAtOrDefault(1) ?? "")));
        headers.Add("x-amz-content-sha256", IsSet("sign_body") && !presigns ? hash : null);
        var signer = new SigV4Signer(context.GetProperty("region").GetString()!, context.GetProperty("service").GetString()!);
        var request = new SignableRequest { Method = start[0], Path = path.Text, Query = query, Headers = headers, PayloadHash = hash };
        if (presigns)
        {
            signer.Presign(request, credentials, time, TimeSpan.FromSeconds(context.GetProperty("expiration_in_seconds").GetInt32()));
            return query.Sorted.ToArray().Single(parameter => parameter.Name == "X-Amz-Signature").Value;
        }

        var authorization = new TextBuilder(new char[512]);
        signer.Authorize(request, credentials, time, ref authorization);
        return authorization.ToString().Split("Signature=")[1];

        bool IsSet(string flag) => context.TryGetProperty(flag, out var value) && value.GetBoolean();
    }
}

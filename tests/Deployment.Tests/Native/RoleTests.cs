using System.Collections.Concurrent;
using System.Text;

namespace Deployment.Tests.Native;

/// <summary>Credentials that the SDK fetches from STS, through a client that it finds by reflection.</summary>
public sealed class RoleTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    private const string Role = "arn:aws:iam::123456789012:role/worker";

    private readonly ConcurrentQueue<(string Form, string? Authorization)> _asked = new();

    [Fact]
    public async Task A_web_identity_token_gives_the_keys_that_sign_for_S3()
    {
        (Variables["AWS_ROLE_ARN"], Variables["AWS_WEB_IDENTITY_TOKEN_FILE"]) = (Role, Folder.Write("token", "the.pods.token"));

        await StoreWithRoleAsync("AssumeRoleWithWebIdentity");

        Assert.Contains("WebIdentityToken=the.pods.token", _asked.First().Form);
    }

    [Fact]
    public async Task A_profile_assumes_its_role_with_the_source_profiles_keys()
    {
        Variables["AWS_PROFILE"] = "worker";
        Variables["AWS_SHARED_CREDENTIALS_FILE"] = Folder.Write("credentials", $"""
            [base]
            aws_access_key_id = basekey
            aws_secret_access_key = basesecret
            [worker]
            role_arn = {Role}
            source_profile = base
            """);

        await StoreWithRoleAsync("AssumeRole");

        Assert.Contains("Credential=basekey/", _asked.First().Authorization);
    }

    private async Task StoreWithRoleAsync(string action)
    {
        await using var sts = new ScriptedServer(async exchange =>
        {
            _asked.Enqueue((Encoding.UTF8.GetString(await exchange.ReadBodyAsync()), exchange.Request["Authorization"]));
            await exchange.ReplyAsync(200, $"""
                <{action}Response xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><{action}Result><Credentials>
                <AccessKeyId>rolekey</AccessKeyId><SecretAccessKey>rolesecret</SecretAccessKey><SessionToken>roletoken</SessionToken>
                <Expiration>{DateTime.UtcNow.AddHours(1):O}</Expiration></Credentials></{action}Result></{action}Response>
                """);
        });
        await using var store = new ScriptedServer(exchange => exchange.ReplyAsync(200, "", "ETag: \"1\""));
        (Variables["AWS_ACCESS_KEY_ID"], Variables["AWS_SECRET_ACCESS_KEY"]) = (null, null);
        (Variables["AWS_ENDPOINT_URL_STS"], Variables["AWS_ENDPOINT_URL_S3"]) = (sts.Url, store.Url);

        // Should the SDK ever ignore the endpoint, its request still stays on loopback.
        Variables["HTTPS_PROXY"] = TestEnvironment.DeadUrl;
        Configure("Action: archive, Key: '{$id}', Destination: 's3://other'");
        await Queue.SendAsync("{}");

        await RunAsync(0, "run", "--until-empty");

        Assert.Contains($"Action={action}&", _asked.First().Form);
        var put = Assert.Single(store.Requests);
        Assert.Contains("Credential=rolekey/", put["Authorization"]);
        Assert.Equal("roletoken", put["x-amz-security-token"]);
    }
}

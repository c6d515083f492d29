using Amazon.SQS.Model;
using Microsoft.Extensions.DependencyInjection;
using Storage.Core.S3.Http;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Platform;
using TransferWorker.Queues.Sqs;
using TransferWorker.Stores.S3;

namespace TransferWorker.Tests.Configuration;

/// <summary>AWS's hosts are only computed here, never connected to.</summary>
public sealed class AwsEnvironmentTests : Rig
{
    private const string Fips = "AWS_USE_FIPS_ENDPOINT";
    private const string DualStack = "AWS_USE_DUALSTACK_ENDPOINT";
    private const string Route = "Action: archive, Destination: ./store, Key: k";

    private const string Profiles = """
        # A comment
        [default]
        region=eu-north-1
        [profile other]
        region = eu-west-3 ; Paris
        use_fips_endpoint = true
        s3 =
          region = nested
        use_dualstack_endpoint = True
        [sso-session other]
        region = us-west-2
        """;

    [Theory]
    [InlineData("sqs.us-east-2.amazonaws.com", "", "sqs.us-east-2.amazonaws.com")]
    [InlineData("sqs.us-east-2.amazonaws.com", Fips, "sqs-fips.us-east-2.amazonaws.com")]
    [InlineData("sqs.us-east-2.amazonaws.com", DualStack, "sqs.us-east-2.api.aws")]
    [InlineData("sqs-fips.us-east-2.amazonaws.com", DualStack, "sqs-fips.us-east-2.api.aws")]
    [InlineData("sqs.us-east-2.api.aws", Fips, "sqs-fips.us-east-2.api.aws")]
    [InlineData("us-east-2.queue.amazonaws.com", Fips, "sqs-fips.us-east-2.amazonaws.com")]
    [InlineData("queue.amazonaws.com", Fips, "sqs-fips.us-east-1.amazonaws.com")]
    [InlineData("sqs.us-gov-west-1.amazonaws.com", Fips, "sqs.us-gov-west-1.amazonaws.com")]
    [InlineData("sqs.cn-north-1.amazonaws.com.cn", DualStack, "sqs.cn-north-1.api.amazonwebservices.com.cn")]
    [InlineData("sqs.eusc-de-east-1.amazonaws.eu", DualStack, "sqs.eusc-de-east-1.api.amazonwebservices.eu")]
    [InlineData("sqs.us-iso-east-1.c2s.ic.gov", Fips, "sqs-fips.us-iso-east-1.c2s.ic.gov")]
    [InlineData("vpce-1-x.sqs.us-east-2.vpce.amazonaws.com", Fips, "vpce-1-x.sqs.us-east-2.vpce.amazonaws.com")]
    [InlineData("sqs.us-east-2.example.com", Fips, "sqs.us-east-2.example.com")]
    public void A_queues_host_follows_the_variables_only_if_it_is_a_public_one(string host, string variable, string expected)
    {
        Variables.Remove("AWS_ENDPOINT_URL");
        Variables[variable] = "true";
        var url = $"https://{host}/123456789012/q";
        using var client = new SqsQueueLocation(url).CreateClient(Load());

        var endpoint = client.DetermineServiceOperationEndpoint(new ReceiveMessageRequest(url));

        Assert.Equal(expected, new Uri(endpoint.URL).Host);
    }

    // The SDK reads the process's own variables, so this needs a process.
    [Theory]
    [InlineData(Fips)]
    [InlineData(DualStack)]
    public async Task An_endpoint_outranks_the_variables(string variable)
    {
        await using var sqs = new ScriptedServer(exchange => exchange.ReplyAsync(Reply.Sqs("{}")));
        UseSqs(sqs.Url);
        Variables[variable] = "true";
        ConfigureRoute($"Queue: '{sqs.Url}/1/q', {Route}");

        await using var worker = Executable.Start(Variables);

        await Eventually.True(() => sqs.Requests.Count > 0 || worker.Output.Contains("custom endpoint"));
        Assert.NotEmpty(sqs.Requests);
    }

    [Theory]
    [InlineData("", "", "eu-north-1")]
    [InlineData("AWS_PROFILE", "other", "eu-west-3")]
    [InlineData("AWS_PROFILE", "absent", null)]
    [InlineData("AWS_DEFAULT_REGION", "sa-east-1", "sa-east-1")]
    [InlineData("AWS_CONFIG_FILE", "no-such-file", null)]
    public void A_profile_gives_the_region_unless_a_variable_does(string variable, string value, string? expected)
    {
        Folder.Write(".aws/config", Profiles.ReplaceLineEndings("\r\n"));
        Variables["HOME"] = Folder.Root;
        Variables[variable] = value;

        Assert.Equal(expected, Load().Region);
    }

    [Fact]
    public void The_credentials_file_outranks_the_config_file()
    {
        Variables["AWS_PROFILE"] = "other";
        Variables["AWS_CONFIG_FILE"] = Folder.Write("aws-config", Profiles);
        Variables["AWS_SHARED_CREDENTIALS_FILE"] = Folder.Write("aws-credentials", "[other]\nregion = ca-central-1");

        Assert.Equal("ca-central-1", Load().Region);
    }

    [Fact]
    public void FIPS_in_China_is_refused_at_start()
    {
        Variables.Remove("AWS_ENDPOINT_URL");
        Variables["AWS_REGION"] = "cn-north-1";
        Variables[Fips] = "true";

        Assert.Contains("no FIPS", Assert.Throws<UsageException>(Load).Message);
    }

    [Theory]
    [InlineData("", "", "photos.s3-fips.dualstack.eu-west-3.amazonaws.com")]
    [InlineData(Fips, "false", "photos.s3.dualstack.eu-west-3.amazonaws.com")]
    [InlineData(DualStack, "false", "photos.s3-fips.eu-west-3.amazonaws.com")]
    [InlineData("AWS_ENDPOINT_URL_S3", "https://store.example.com", "store.example.com")]
    public void A_buckets_host_follows_the_profile_unless_a_variable_outranks_it(string variable, string value, string expected)
    {
        Variables.Remove("AWS_ENDPOINT_URL");
        Variables["AWS_PROFILE"] = "other";
        Variables["AWS_CONFIG_FILE"] = Folder.Write("aws-config", Profiles);
        Variables[variable] = value;
        ConfigureRoute(Route);
        using var services = TestServices.Build(Variables);

        var options = services.GetRequiredService<S3Clients>().CreateOptions(new(), services.GetRequiredService<S3Defaults>());

        Assert.Equal(expected, new BucketAddress(options, "photos", options.Region).Host);
    }

    private AwsEnvironment Load()
    {
        ConfigureRoute(Route);
        return SettingsLoader.Load(null, Variables).Aws;
    }
}

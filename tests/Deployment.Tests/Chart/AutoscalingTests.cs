namespace Deployment.Tests.Chart;

public sealed class AutoscalingTests
{
    private const string Enabled = "keda: { enabled: true }";

    [Fact]
    public async Task An_open_batch_is_no_backlog()
    {
        var rendered = await Helm.RenderAsync("""
            keda: { enabled: true }
            config:
              routes:
                batched: { queue: "https://sqs.eu-west-1.amazonaws.com/1/a", key: "{$batch}.jsonl.gz", batch: {} }
                single: { queue: "https://sqs.eu-west-1.amazonaws.com/1/b", key: "{$id}" }
            """);

        var triggers = rendered["ScaledObject"].Items("spec", "triggers").Select(trigger => trigger.At("metadata"));
        Assert.Equal([("10000", "false"), ("128", "true")], triggers.Select(metadata => (metadata.Text("queueLength"), metadata.Text("scaleOnInFlight"))));
    }

    [Fact]
    public async Task Routes_that_share_a_queue_share_a_trigger_and_events_make_room_for_images()
    {
        var rendered = await Helm.RenderAsync("""
            keda: { enabled: true }
            config:
              routes:
                all: { queue: "https://sqs.eu-west-1.amazonaws.com/1/a", key: "{$batch}.jsonl.gz", batch: {} }
                photos: { queue: "https://sqs.eu-west-1.amazonaws.com/1/a/", action: transfer, notify: { queue: /mnt/done } }
            """);

        var metadata = Assert.Single(rendered["ScaledObject"].Items("spec", "triggers")).At("metadata");
        Assert.Equal(("128", "false"), (metadata.Text("queueLength"), metadata.Text("scaleOnInFlight")));
        Assert.Equal("335Mi", rendered["Deployment"].Text("spec", "template", "spec", "containers", 0, "resources", "limits", "memory"));
    }

    [Fact]
    public async Task Each_SQS_route_has_a_trigger_that_counts_hidden_messages()
    {
        var rendered = await Helm.RenderAsync("""
            keda: { enabled: true, minReplicas: 1 }
            config:
              workers: 10
              routes:
                first: { QUEUE: "https://sqs.eu-west-1.amazonaws.com/1/a/" }
                second: { queue: "https://sqs.us-east-2.amazonaws.com/1/b.fifo" }
                local: { Queue: /mnt/queue }
            """);
        var triggers = rendered["ScaledObject"].Items("spec", "triggers");

        Assert.Equal(
            ["https://sqs.eu-west-1.amazonaws.com/1/a", "https://sqs.us-east-2.amazonaws.com/1/b.fifo"], triggers.Select(trigger => trigger.Text("metadata", "queueURL")));
        Assert.All(triggers, trigger =>
        {
            var metadata = trigger.At("metadata");
            Assert.Equal(("40", "true", "true"), (metadata.Text("queueLength"), metadata.Text("scaleOnInFlight"), metadata.Text("scaleOnDelayed")));
            Assert.Equal(rendered["TriggerAuthentication"].Text("metadata", "name"), trigger.Text("authenticationRef", "name"));
        });
        Assert.Equal(rendered["Deployment"].Text("metadata", "name"), rendered["ScaledObject"].Text("spec", "scaleTargetRef", "name"));
        Assert.Null(rendered["Deployment"].Find("spec", "replicas"));
    }

    [Theory]
    [InlineData("https://sqs.us-gov-west-1.amazonaws.com", "[{ name: AWS_REGION, value: eu-west-1 }]", "us-gov-west-1", null)]
    [InlineData("https://vpce-1-abc-de-2.sqs.eu-west-2.vpce.amazonaws.com", "[]", "eu-west-2", "https://vpce-1-abc-de-2.sqs.eu-west-2.vpce.amazonaws.com")]
    [InlineData("https://eu-west-3.queue.amazonaws.com", "[]", "eu-west-3", "https://eu-west-3.queue.amazonaws.com")]
    [InlineData("http://sqs.example.com:9324", "[]", "us-east-1", "http://sqs.example.com:9324")]
    [InlineData("http://sqs.example.com", "[{ name: AWS_DEFAULT_REGION, value: eu-north-1 }]", "eu-north-1", "http://sqs.example.com")]
    [InlineData("https://sqs.eu-west-1.amazonaws.com", "[{ name: AWS_ENDPOINT_URL, value: 'http://sqs.example.com' }]", "eu-west-1", "http://sqs.example.com")]
    public async Task A_trigger_finds_its_queue_as_the_worker_does(string origin, string variables, string region, string? endpoint)
    {
        var rendered = await Helm.RenderAsync(Helm.OneRoute, Enabled, $"env: {variables}", $$"""config: { Routes: { events: { Queue: "{{origin}}/1/ab-cd-1" } } }""");
        var metadata = rendered["ScaledObject"].At("spec", "triggers", 0, "metadata");

        Assert.Equal((region, endpoint), (metadata.Text("awsRegion"), metadata.Find("awsEndpoint")?.ToString()));
    }

    [Fact]
    public async Task Credentials_come_from_a_role_a_secret_or_an_existing_object()
    {
        var role = await Helm.RenderAsync(Helm.OneRoute, Enabled, "keda: { identityOwner: workload }");
        var secret = await Helm.RenderAsync(Helm.OneRoute, Enabled, "keda: { credentialsSecret: aws }");
        var existing = await Helm.RenderAsync(Helm.OneRoute, Enabled, "keda: { authenticationRef: { name: shared, kind: ClusterTriggerAuthentication } }");

        Assert.Equal("workload", role["TriggerAuthentication"].Text("spec", "podIdentity", "identityOwner"));
        Assert.Equal(["aws", "aws"], secret["TriggerAuthentication"].Items("spec", "secretTargetRef").Select(key => key.Text("name")));
        Assert.Equal("shared", existing["ScaledObject"].Text("spec", "triggers", 0, "authenticationRef", "name"));
        Assert.DoesNotContain(existing.All, item => item.Text("kind") == "TriggerAuthentication");
    }
}

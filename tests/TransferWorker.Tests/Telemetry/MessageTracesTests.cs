using System.Text.Json;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Tests.Telemetry;

public sealed class MessageTracesTests
{
    private const string Trace = "5759e988bd862e3fe1be46a994272793";
    private const string Span = "53995c3f42cd8ad8";
    private const string TraceParent = $"00-{Trace}-{Span}-01";

    [Fact]
    public void Without_a_listener_tracing_allocates_nothing()
    {
        var message = new QueueMessage(MessageFields.Pack("{}", MessageAttribute.Text("traceparent", TraceParent))) { Id = "id" };

        Assert.Equal(0, Allocation.OfThousand(() => MessageTraces.Start("route", message, attemptsSpent: 0)));
    }

    [Fact]
    public void The_parent_comes_from_an_attribute_an_SNS_envelope_or_X_Ray()
    {
        QueueMessage[] messages =
        [
            new(MessageFields.Pack("{}", MessageAttribute.Text("traceparent", TraceParent))) { Id = "" },
            new(MessageFields.Pack(JsonSerializer.Serialize(new { MessageAttributes = new { traceparent = new { Value = TraceParent } } }))) { Id = "" },
            WithXRay("{}", $"Root=1-{Trace[..8]}-{Trace[8..]};Parent={Span};Sampled=1"),
        ];

        Assert.All(messages.Select(MessageTraces.FindParent), parent => Assert.Equal((Trace, Span), (parent.TraceId.ToString(), parent.SpanId.ToString())));
    }

    [Fact]
    public void A_malformed_context_starts_a_new_trace() => Assert.Equal(
        default,
        MessageTraces.FindParent(WithXRay("""{"MessageAttributes":{"traceparent":{"Value":"\ud800""", "Root=1-2")));

    private static QueueMessage WithXRay(string body, string header) =>
        new((byte[])[.. MessageFields.Pack(body), .. MessageFields.Pack(MessageField.AwsTraceHeader, header)]) { Id = "" };
}

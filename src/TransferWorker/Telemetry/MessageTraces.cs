using System.Diagnostics;
using System.Text;
using System.Text.RegularExpressions;
using Storage.Core.Keys;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Telemetry;

/// <summary>One span for each message, in its producer's trace. With no listener, nothing is parsed or allocated.</summary>
internal static partial class MessageTraces
{
    private static readonly ActivitySource Source = new(TransferMetrics.MeterName);
    private static readonly FieldStep[][] SnsFields = JsonFields.Paths("MessageAttributes.traceparent.Value", "MessageAttributes.tracestate.Value");

    public static Activity? Start(string route, QueueMessage message) => !Source.HasListeners() ? null : Source
        .StartActivity($"process {route}", ActivityKind.Consumer, FindParent(message))
        ?.SetTag("messaging.system", "aws_sqs")
        .SetTag("messaging.operation.type", "process")
        .SetTag("messaging.message.id", message.Id)
        .SetTag("transfer.route", route)
        .SetTag("transfer.attempt", message.ReceiveCount);

    public static void Describe(this Activity span, Completion completion, Failure? failure) => _ = failure is null
        ? span.SetTag("transfer.outcome", Failure.LabelOf(completion.Outcome)).SetTag("transfer.bytes", completion.Bytes)
        : span.SetTag("error.type", failure.Label).SetStatus(ActivityStatusCode.Error, failure.Detail);

    /// <summary>A W3C context from the attributes or an SNS envelope, else X-Ray's. One that is malformed starts a new trace.</summary>
    public static ActivityContext FindParent(QueueMessage message)
    {
        var (parent, state) = message.FindAttribute("traceparent") is { } own ? (own, message.FindAttribute("tracestate")) : ReadSnsContext(message.Body);
        return ActivityContext.TryParse(parent, state, isRemote: true, out var context) ? context : ReadXRayContext(message.AwsTraceHeader ?? "");
    }

    private static (string? Parent, string? State) ReadSnsContext(string body)
    {
        if (!body.Contains("\"traceparent\"", StringComparison.Ordinal))
        {
            return default;
        }

        var fields = new JsonFields(Encoding.UTF8.GetBytes(body), SnsFields, stackalloc JsonField[SnsFields.Length]);
        return (Encoding.UTF8.GetString(fields.Raw(0)), fields.IsText(1) ? Encoding.UTF8.GetString(fields.Raw(1)) : null);
    }

    private static ActivityContext ReadXRayContext(string header)
    {
        var (root, parent) = (XRayRoot().Match(header).Groups, XRayParent().Match(header).Groups);
        var flags = header.Contains("Sampled=0", StringComparison.Ordinal) ? "00" : "01";
        return ActivityContext.TryParse($"00-{root[1]}{root[2]}-{parent[1]}-{flags}", null, isRemote: true, out var context) ? context : default;
    }

    [GeneratedRegex("Root=1-([0-9a-f]{8})-([0-9a-f]{24})")]
    private static partial Regex XRayRoot();

    [GeneratedRegex("Parent=([0-9a-f]{16})")]
    private static partial Regex XRayParent();
}

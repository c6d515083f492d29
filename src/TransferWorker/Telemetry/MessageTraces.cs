using System.Diagnostics;
using System.Text;
using System.Text.RegularExpressions;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Telemetry;

/// <summary>One span for each message, in its producer's trace. With no listener, nothing is parsed or allocated.</summary>
internal static partial class MessageTraces
{
    private static readonly ActivitySource Source = new(TransferMetrics.MeterName);
    private static readonly JsonFieldSet SnsFields = new("MessageAttributes.traceparent.Value", "MessageAttributes.tracestate.Value");

    public static Activity? Start(string route, QueueMessage message, int attemptsSpent)
    {
        if (!Source.HasListeners())
        {
            return null;
        }

        return Source.StartActivity($"process {route}", ActivityKind.Consumer, FindParent(message))
            ?.SetTag("messaging.system", "aws_sqs")
            .SetTag("messaging.operation.type", "process")
            .SetTag("messaging.message.id", message.Id)
            .SetTag("transfer.route", route)
            .SetTag("transfer.attempt", Math.Max(message.ReceiveCount, attemptsSpent + 1));
    }

    /// <summary>The span covers the making of the row. Its object is written later, with others.</summary>
    public static void EndInBatch(Activity? span) => span?.SetTag("transfer.outcome", "batched").Dispose();

    public static void End(Activity? span, Completion completion, Failure? failure)
    {
        if (span is null)
        {
            return;
        }

        if (failure is null)
        {
            span.SetTag("transfer.outcome", Failure.LabelOf(completion.Outcome));
            span.SetTag("transfer.bytes", completion.Bytes);
        }
        else
        {
            span.SetTag("error.type", failure.Label);
            span.SetStatus(ActivityStatusCode.Error, failure.Detail);
        }

        span.Dispose();
    }

    /// <summary>A W3C context from the attributes or an SNS envelope, else X-Ray's. One that is malformed starts a new trace.</summary>
    public static ActivityContext FindParent(QueueMessage message)
    {
        var parent = message.ReadAttribute("traceparent");
        var context = parent is null ? ReadSnsContext(message.Body.Span) : Parse(parent, message.ReadAttribute("tracestate"));
        var xRayHeader = message.Fields.Find(MessageField.AwsTraceHeader);
        return context ?? ReadXRayContext(Encoding.UTF8.GetString(xRayHeader.Span)) ?? default;
    }

    private static ActivityContext? ReadSnsContext(ReadOnlySpan<byte> json)
    {
        if (json.IndexOf("\"traceparent\""u8) < 0)
        {
            return null;
        }

        Span<JsonField> fields = stackalloc JsonField[SnsFields.Count];
        SnsFields.TryRead(json, isPartial: false, fields);
        return Parse(ReadText(fields[0], json), ReadText(fields[1], json));
    }

    private static string? ReadText(JsonField field, ReadOnlySpan<byte> json) =>
        field.Type == System.Text.Json.JsonTokenType.String && field.TryGetText(json, out var text) ? text : null;

    private static ActivityContext? ReadXRayContext(string header)
    {
        var root = XRayRoot().Match(header).Groups;
        var parent = XRayParent().Match(header).Groups;
        var flags = header.Contains("Sampled=0", StringComparison.Ordinal) ? "00" : "01";
        return Parse($"00-{root[1]}{root[2]}-{parent[1]}-{flags}", state: null);
    }

    private static ActivityContext? Parse(string? parent, string? state) =>
        ActivityContext.TryParse(parent, state, isRemote: true, out var context) ? context : null;

    [GeneratedRegex("Root=1-([0-9a-f]{8})-([0-9a-f]{24})")]
    private static partial Regex XRayRoot();

    [GeneratedRegex("Parent=([0-9a-f]{16})")]
    private static partial Regex XRayParent();
}

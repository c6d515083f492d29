using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Unicode;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Turns a message into its line. One instance serves one message after another.</summary>
/// <param name="format">The route's <c>Line</c>.</param>
/// <param name="maxPayload">The most bytes of a pointer's payload that one object has room for.</param>
internal sealed class RowMaker(LineFormat format, long maxPayload)
{
    private readonly EnvelopeWriter? _envelope = format == LineFormat.Envelope ? new() : null;

    private ReadOnlySpan<byte> End => _envelope is null ? default : EnvelopeWriter.End;

    public static void RequireUtf8(ReadOnlySpan<byte> text)
    {
        if (!Utf8.IsValid(text))
        {
            throw TransferException.BadMessage("The message is not UTF-8 text, so it cannot be a line. Check the route's Decode.");
        }
    }

    /// <summary>Returns the line's length.</summary>
    public static int Compose(ReadOnlySpan<byte> start, ReadOnlySpan<byte> json, ReadOnlySpan<byte> end, Span<byte> line)
    {
        start.CopyTo(line);
        var length = start.Length + JsonLine.Write(json, line[start.Length..]);
        end.CopyTo(line[length..]);
        return length + end.Length;
    }

    /// <summary>Returns whether the body goes into the line as JSON, and throws if it can be no line at all.</summary>
    public bool Classify(MessageContent message)
    {
        // The start of a payload may end in the middle of a character.
        if (!message.IsPartial)
        {
            RequireUtf8(message.Body.Span);
        }

        if (!message.IsJson && (_envelope is null || message.IsPartial))
        {
            throw NotJson(message);
        }

        return message.IsJson;
    }

    /// <summary>Returns what <see cref="IRowDraft.Commit"/> needs.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<(int Length, int? BodyAt)> WriteAsync(Item item, IRowDraft draft, CancellationToken cancellationToken)
    {
        var message = item.Message;
        var isJson = Classify(message);
        try
        {
            var start = _envelope?.WriteStart(message, isJson) ?? default;
            if (message.IsPartial)
            {
                return (await WritePayloadAsync(item, start, draft, cancellationToken), null);
            }

            var isAsReceived = isJson && message.Json.Equals(message.Received.Body) && !JsonLine.HasLineBreak(message.Json.Span);
            var json = isJson && !isAsReceived ? message.Json : default;
            var line = await draft.ReserveAsync(start.Length + json.Length + End.Length, cancellationToken);
            return (Compose(start.Span, json.Span, End, line.Span), isAsReceived ? start.Length : null);
        }
        finally
        {
            _envelope?.Trim();
        }
    }

    private static TransferException NotJson(MessageContent message) => TransferException.BadMessage(message.IsPartial
        ? "The pointer's payload is not JSON, and other text may have only 1 MiB in a batch. Archive it on a route without Batch."
        : "The message is not JSON, so it cannot be a line. 'Line: envelope' keeps any text.");

    /// <summary>Reads a large payload straight into the row's space, and makes its line there.</summary>
    private async Task<int> WritePayloadAsync(Item item, ReadOnlyMemory<byte> start, IRowDraft draft, CancellationToken cancellationToken)
    {
        using var payload = await item.Opener.OpenAsync(SourceAddress.ForS3(item.Message.Pointer), item.Turn, cancellationToken);
        if (payload.ExpectedLength is not { } length || start.Length + length > maxPayload)
        {
            throw TransferException.Permanent(
                Stage.Message, Reason.TooLarge, $"The pointer's payload is over the {maxPayload} bytes that a batch can hold. Raise MemoryBudget.");
        }

        var line = await draft.ReserveAsync(start.Length + length + End.Length, cancellationToken);
        var json = line.Slice(start.Length, (int)length);
        await payload.ReadExactlyAsync(json, cancellationToken);
        json = json.Span.StartsWith(Encoding.UTF8.Preamble) ? json[Encoding.UTF8.Preamble.Length..] : json;
        if (!JsonLine.IsValid(json.Span))
        {
            throw NotJson(item.Message);
        }

        return Compose(start.Span, json.Span, End, line.Span);
    }
}

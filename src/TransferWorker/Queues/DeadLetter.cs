using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;
using TransferWorker.Model;

namespace TransferWorker.Queues;

/// <summary>The stored form of a dead letter: the unchanged body and attributes, and why it failed. See docs/formats.md.</summary>
internal static partial class DeadLetter
{
    public const string ErrorAttribute = "transfer.error";
    public const string ExtraAttribute = "transfer.extra";

    /// <summary>The forms to try, fullest first: a body at the queue's size limit leaves no room for a reason.</summary>
    public static IEnumerable<OutgoingMessage> Forms(QueueMessage message, string route, Failure failure, bool toFifo)
    {
        var bare = new OutgoingMessage(message.Body)
        {
            Attributes = message.Attributes,
            Group = message.Group ?? message.Id,
            DeduplicationId = message.Id,
        };
        var brief = $"{failure.Label} on route {route}";
        OutgoingMessage[] forms =
        [
            bare with { Attributes = Annotate(message, $"{brief}: {failure.Detail}", toFifo) },
            bare with { Attributes = Annotate(message, brief, toFifo) },
            bare,
        ];
        return forms.Where(form => ReferenceEquals(form, bare) || form.CountBytes() <= QueueMessage.MaxBytes);
    }

    /// <summary>The message as its producer sent it.</summary>
    public static OutgoingMessage Restore(QueueMessage letter)
    {
        var extra = ReadExtra(letter);

        // An attribute that has the extra one's name but not its format is the producer's own.
        var own = letter.Attributes.Where(attribute => attribute.Name switch
        {
            ErrorAttribute => false,
            ExtraAttribute => extra is null,
            _ => true,
        });
        return new OutgoingMessage(letter.Body)
        {
            Attributes = [.. own, .. extra?.Attributes ?? []],
            Group = extra?.Group ?? letter.Group ?? letter.Id,
            DeduplicationId = letter.Id,
        };
    }

    /// <summary>Null for a letter that the queue's own redrive policy moved.</summary>
    public static (string Label, string Route, string Detail)? ReadReason(QueueMessage letter)
    {
        var match = ReasonSyntax().Match(letter.FindAttribute(ErrorAttribute) ?? "");
        if (!match.Success)
        {
            return null;
        }

        return (match.Groups["label"].Value, match.Groups["route"].Value, match.Groups["detail"].Value);
    }

    private static MessageAttribute[] Annotate(QueueMessage message, string reason, bool toFifo)
    {
        // A letter moved back by other means still has the attributes of its last failure.
        var own = Restore(message).Attributes.OrderBy(attribute => attribute.Name, StringComparer.Ordinal).ToArray();
        var error = MessageAttribute.Text(ErrorAttribute, reason);
        var group = toFifo ? null : message.Group;
        if (group is null && own.Length < QueueMessage.MaxAttributes)
        {
            return [.. own, error];
        }

        // Leaves room for the error and the extra attribute.
        var kept = Math.Min(own.Length, QueueMessage.MaxAttributes - 2);
        var extra = JsonSerializer.Serialize(new DeadLetterExtra(group, own[kept..]), QueueJson.Default.DeadLetterExtra);
        return [.. own[..kept], error, MessageAttribute.Text(ExtraAttribute, extra)];
    }

    private static DeadLetterExtra? ReadExtra(QueueMessage letter)
    {
        try
        {
            var json = letter.FindAttribute(ExtraAttribute);
            return json is null ? null : JsonSerializer.Deserialize(json, QueueJson.Default.DeadLetterExtra);
        }
        catch (JsonException)
        {
            return null;
        }
    }

    [GeneratedRegex(@"^(?<label>\S+) on route (?<route>[^:\s]+)(: (?<detail>.*))?", RegexOptions.Singleline)]
    private static partial Regex ReasonSyntax();
}

/// <summary>What a dead letter has no other place for: a FIFO group in a standard queue, and attributes past the tenth.</summary>
internal sealed record DeadLetterExtra(string? Group = null, MessageAttribute[]? Attributes = null);

[JsonSourceGenerationOptions(
    PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase,
    DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
    RespectNullableAnnotations = true,
    RespectRequiredConstructorParameters = true)]
[JsonSerializable(typeof(DeadLetterExtra))]
[JsonSerializable(typeof(Folder.MessageFileHeader))]
internal sealed partial class QueueJson : JsonSerializerContext;

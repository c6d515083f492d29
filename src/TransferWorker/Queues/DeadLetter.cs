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

    /// <summary>
    /// The forms to try, fullest first: a body at the queue's size limit leaves no room for a reason, and a standard queue
    /// may refuse a group. With <paramref name="toFairQueue"/>, the group is the letter's own even if an attribute has it too.
    /// </summary>
    public static IEnumerable<OutgoingMessage> Forms(
        QueueMessage message, string route, Failure failure, bool toFifo, bool toFairQueue = false)
    {
        var bare = new OutgoingMessage(message.ReadBody())
        {
            Attributes = message.ReadAttributes(),
            Group = toFifo ? message.Group ?? message.Id : null,
            DeduplicationId = message.Id,
        };
        var brief = $"{failure.Label} on route {route}";
        foreach (var reason in (string[])[$"{brief}: {failure.Detail}", brief])
        {
            var form = bare with { Attributes = Annotate(message, reason, toFifo) };
            if (form.CountBytes() > QueueMessage.MaxBytes)
            {
                continue;
            }

            if (toFairQueue && message.Group is not null)
            {
                yield return form with { Group = message.Group };
            }

            yield return form;
        }

        if (!toFifo && message.Group is not null)
        {
            yield return bare with { Group = message.Group };
        }

        yield return bare;
    }

    /// <summary>The message as its producer sent it.</summary>
    public static OutgoingMessage Restore(QueueMessage letter, bool fromFifo = false, bool toFifo = false)
    {
        var extra = ReadExtra(letter);

        // A FIFO queue needs a group, so there a message that had none is grouped by its id.
        var hasStandInGroup = fromFifo && !toFifo && LooksLikeId(letter.Group);
        var group = extra?.Group ?? (hasStandInGroup ? null : letter.Group);

        return new OutgoingMessage(letter.ReadBody())
        {
            Attributes = RestoreAttributes(letter, extra),
            Group = toFifo ? group ?? letter.Id : group,
            DeduplicationId = letter.Id,
        };
    }

    /// <summary>Null for a letter that the queue's own redrive policy moved.</summary>
    public static (string Label, string Route, string Detail)? ReadReason(QueueMessage letter)
    {
        var match = ReasonSyntax().Match(letter.ReadAttribute(ErrorAttribute) ?? "");
        if (!match.Success)
        {
            return null;
        }

        return (match.Groups["label"].Value, match.Groups["route"].Value, match.Groups["detail"].Value);
    }

    private static MessageAttribute[] RestoreAttributes(QueueMessage letter, DeadLetterExtra? extra)
    {
        // An attribute that has the extra one's name but not its format is the producer's own.
        var own = letter.ReadAttributes().Where(attribute => attribute.Name switch
        {
            ErrorAttribute => false,
            ExtraAttribute => extra is null,
            _ => true,
        });
        return [.. own, .. extra?.Attributes ?? []];
    }

    private static MessageAttribute[] Annotate(QueueMessage message, string reason, bool toFifo)
    {
        // A letter moved back by other means still has the attributes of its last failure.
        var own = RestoreAttributes(message, ReadExtra(message)).OrderBy(attribute => attribute.Name, StringComparer.Ordinal).ToArray();
        var error = MessageAttribute.Text(ErrorAttribute, reason);

        // A FIFO queue keeps the group itself, but one that looks like an id would be taken for a stand-in.
        var group = toFifo && !LooksLikeId(message.Group) ? null : message.Group;
        if (group is null && own.Length < QueueMessage.MaxAttributes)
        {
            return [.. own, error];
        }

        // Leaves room for the error and the extra attribute.
        var kept = Math.Min(own.Length, QueueMessage.MaxAttributes - 2);
        var extra = JsonSerializer.Serialize(new DeadLetterExtra(group, own[kept..]), QueueJson.Default.DeadLetterExtra);
        return [.. own[..kept], error, MessageAttribute.Text(ExtraAttribute, extra)];
    }

    private static bool LooksLikeId(string? group) => Guid.TryParseExact(group, "D", out _);

    private static DeadLetterExtra? ReadExtra(QueueMessage letter)
    {
        try
        {
            var json = letter.ReadAttribute(ExtraAttribute);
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

/// <summary>What a dead letter has no sure place for: its group, and attributes past the tenth.</summary>
internal sealed record DeadLetterExtra(string? Group = null, MessageAttribute[]? Attributes = null);

[JsonSourceGenerationOptions(
    PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase,
    DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
    RespectNullableAnnotations = true,
    RespectRequiredConstructorParameters = true)]
[JsonSerializable(typeof(DeadLetterExtra))]
[JsonSerializable(typeof(Folder.MessageFileHeader))]
internal sealed partial class QueueJson : JsonSerializerContext;

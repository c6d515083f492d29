namespace TransferWorker.Model;

/// <summary>A message attribute. A binary one has its bytes in <paramref name="Value"/> as base64.</summary>
internal sealed record MessageAttribute(string Name, string Type, string Value)
{
    public static MessageAttribute Text(string name, string value) => new(name, "String", value);

    public bool IsBinary() => Type.StartsWith("Binary", StringComparison.Ordinal);
}

/// <summary>One delivery of a message.</summary>
internal sealed class QueueMessage
{
    /// <summary>SQS's limit for a body and its attributes together.</summary>
    public const int MaxBytes = 1 << 20;
    public const int MaxAttributes = 10;

    public required string Id { get; init; }

    public required string Body { get; init; }

    /// <summary>What the queue knows this delivery by.</summary>
    public string Receipt { get; init; } = "";

    public DateTimeOffset Sent { get; init; }

    /// <summary>How often the message has been received, this time included.</summary>
    public int ReceiveCount { get; init; } = 1;

    /// <summary>Messages of standard queues can have a group too, so this does not imply an order.</summary>
    public string? Group { get; init; }

    /// <summary>The X-Ray trace header that the producer or AWS attached.</summary>
    public string? AwsTraceHeader { get; init; }

    public MessageAttribute[] Attributes { get; init; } = [];

    public string? FindAttribute(string name)
    {
        foreach (var attribute in Attributes)
        {
            if (attribute.Name == name)
            {
                return attribute.Value;
            }
        }

        return null;
    }
}

using System.Text;

namespace TransferWorker.Model;

/// <summary>A message's texts as strings, for dead letters, traces and commands. None of it is on a message's usual path.</summary>
internal static class MessageText
{
    public static string ReadBody(this QueueMessage message) => Encoding.UTF8.GetString(message.Body.Span);

    public static string ReadReceipt(this QueueMessage message) => Encoding.UTF8.GetString(message.Receipt.Span);

    public static string? ReadAttribute(this QueueMessage message, string name) =>
        message.FindAttribute(name) is { } value ? Encoding.UTF8.GetString(value.Span) : null;

    public static MessageAttribute[] ReadAttributes(this QueueMessage message)
    {
        List<MessageAttribute> attributes = [];
        foreach (var (kind, text) in message.Fields)
        {
            switch (kind)
            {
                case MessageField.AttributeName:
                    attributes.Add(MessageAttribute.Text(Encoding.UTF8.GetString(text.Span), ""));
                    break;
                case MessageField.AttributeType:
                    attributes[^1] = attributes[^1] with { Type = Encoding.UTF8.GetString(text.Span) };
                    break;
                case MessageField.AttributeValue:
                    attributes[^1] = attributes[^1] with { Value = Encoding.UTF8.GetString(text.Span) };
                    break;
            }
        }

        return [.. attributes];
    }
}

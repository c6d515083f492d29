using System.Text.Json;
using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Cli;

/// <summary>Reads a line that a batch wrote with <c>Line: envelope</c>.</summary>
internal static class ArchivedEnvelope
{
    /// <summary>The attributes that were given win over the line's own.</summary>
    public static (string Body, MessageAttribute[] Attributes) Open(string line, MessageAttribute[] given)
    {
        try
        {
            using var envelope = JsonDocument.Parse(line);
            var body = envelope.RootElement.GetProperty("body");
            var archived = envelope.RootElement.GetProperty("attributes").EnumerateObject()
                .Select(attribute => MessageAttribute.Text(attribute.Name, attribute.Value.GetString() ?? ""));
            MessageAttribute[] attributes = [.. given.Concat(archived).DistinctBy(attribute => attribute.Name)];
            if (attributes.Length > QueueMessage.MaxAttributes)
            {
                throw new UsageException($"A message would have more than {QueueMessage.MaxAttributes} attributes.");
            }

            return (body.ValueKind == JsonValueKind.String ? body.GetString()! : body.GetRawText(), attributes);
        }
        catch (Exception malformed) when (malformed is JsonException or KeyNotFoundException or InvalidOperationException)
        {
            throw new UsageException("A line is not an envelope with a body and attributes. Leave out --envelopes to send it as it is.");
        }
    }
}

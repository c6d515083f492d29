using System.Text.Json.Nodes;
using Microsoft.AspNetCore.Http;
using TransferWorker.Model;

namespace TransferWorker.Gateway;

/// <summary>A request's query parameters and form fields, as the JSON that templates read. Dots in a name nest.</summary>
internal sealed class RequestFields
{
    public const int MaxLength = 64 * 1024;

    private const int MaxFields = 1000;
    private const int MaxDepth = 16;

    private readonly JsonObject _root = [];
    private int _fields;
    private int _characters;

    public RequestFields(IQueryCollection query)
    {
        foreach (var (name, values) in query)
        {
            Set(name, values[^1] ?? "");
        }
    }

    public static GatewayException TooLarge() => new(
        StatusCodes.Status413PayloadTooLarge,
        $"A request may have {MaxFields} fields, of {MaxLength} characters in all. Send a file as a file.");

    /// <summary>A later value replaces an earlier one, for the files that follow it.</summary>
    public void Set(string name, string value)
    {
        _fields++;
        _characters += name.Length + value.Length;
        if (_fields > MaxFields || _characters > MaxLength)
        {
            throw TooLarge();
        }

        var steps = name.Split('.', MaxDepth);
        var parent = _root;
        foreach (var step in steps[..^1])
        {
            if (parent[step] is not JsonObject child)
            {
                child = [];
                parent[step] = child;
            }

            parent = child;
        }

        parent[steps[^1]] = value;
    }

    /// <summary>Loads the fields into <paramref name="content"/>, as a message with a new id that was sent now.</summary>
    public Item CreateItem(MessageContent content, SourceAddress file, IFileOpener opener)
    {
        var fields = MessageFields.Pack(MessageField.Body, _root.ToJsonString());
        content.Load(new QueueMessage(fields) { Id = Guid.NewGuid().ToString(), Sent = DateTimeOffset.UtcNow });
        content.IsJson = true;
        return new Item(content, opener) { Kind = ItemKind.File, Address = file };
    }
}

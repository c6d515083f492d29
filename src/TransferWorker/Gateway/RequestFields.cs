using System.Buffers;
using System.Text.Json;
using System.Text.Json.Nodes;
using Microsoft.AspNetCore.Http;
using Storage.Core.Keys;

namespace TransferWorker.Gateway;

/// <summary>A request's query parameters and form fields, as the JSON that templates read. Dots in a name nest.</summary>
internal sealed class RequestFields
{
    public const int MostCharacters = 64 * 1024;

    private const int MostFields = 1000;
    private const int MostLevels = 16;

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

    public static Refusal TooLarge() => new(StatusCodes.Status413PayloadTooLarge, $"A request may have {MostFields} fields, of {MostCharacters} characters in all. Send a file as a file.");

    /// <summary>A later value replaces an earlier one, for the files that follow it.</summary>
    public void Set(string name, string value)
    {
        if (++_fields > MostFields || (_characters += name.Length + value.Length) > MostCharacters)
        {
            throw TooLarge();
        }

        var (parent, steps) = (_root, name.Split('.', MostLevels));
        foreach (var step in steps[..^1])
        {
            parent = parent[step] as JsonObject ?? (JsonObject)(parent[step] = new JsonObject());
        }

        parent[steps[^1]] = value;
    }

    private ReadOnlySpan<byte> ToJson()
    {
        var json = new ArrayBufferWriter<byte>();
        using (var writer = new Utf8JsonWriter(json))
        {
            _root.WriteTo(writer);
        }

        return json.WrittenSpan;
    }

    /// <summary>What templates get for one file. Its id is new, and it was sent now.</summary>
    public TemplateInput InputFor(string path) => new() { Json = ToJson(), Id = Guid.NewGuid().ToString(), Sent = DateTimeOffset.UtcNow, Path = path };
}

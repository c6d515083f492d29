using System.Text.Json.Nodes;

namespace TransferWorker.Tests.Compatibility;

/// <summary>A file of a folder queue, read as docs/formats.md describes it, and with none of the worker's code.</summary>
internal sealed record StoredMessage(string FileName, JsonNode Header, string Body)
{
    public string GroupHash => FileName.Split('-', '.')[2];

    /// <summary>What its producer gave it, as text that can be compared. Attributes have no order.</summary>
    public string Content
    {
        get
        {
            var attributes = Attributes.Select(attribute => $"{attribute["name"]} ({attribute["type"]}) = {ValueOf(attribute)}");
            return string.Join('\n', [Body, $"group {Header["group"]} ({GroupHash})", .. attributes.Order(StringComparer.Ordinal)]);
        }
    }

    /// <summary>A dead letter's reason.</summary>
    public string Error => Attributes.Single(IsError)["value"]!.ToString();

    private IEnumerable<JsonNode> Attributes => Header["attributes"]?.AsArray().OfType<JsonNode>() ?? [];

    /// <summary>In the order of sending.</summary>
    public static List<StoredMessage> AllIn(string queue) =>
        Directory.Exists(queue) ? [.. Directory.GetFiles(queue, "*.msg").Order(StringComparer.Ordinal).Select(Read)] : [];

    private static StoredMessage Read(string file)
    {
        var parts = File.ReadAllText(file).Split('\n', 2);
        return new StoredMessage(Path.GetFileName(file), JsonNode.Parse(parts[0])!, parts[1]);
    }

    private static bool IsError(JsonNode attribute) => (string?)attribute["name"] == "transfer.error";

    // After its colon, a reason is prose, which may be reworded.
    private static string ValueOf(JsonNode attribute)
    {
        var value = attribute["value"]!.ToString();
        return IsError(attribute) ? value.Split(':')[0] : value;
    }
}

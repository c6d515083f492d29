using System.Text.Json;

namespace Testing.Worker;

public static class LogLines
{
    public static IEnumerable<JsonElement> Events(IEnumerable<string> lines, string name) =>
        lines.Where(line => line.StartsWith('{')).Select(line => JsonDocument.Parse(line).RootElement).Where(line => line.GetProperty("event").GetString() == name);
}

using System.Globalization;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;

namespace Benchmarks.Contenders.Workers;

/// <summary>Only the fields that the key needs; the serializer skips the rest.</summary>
internal sealed partial class EventMessage
{
    public string MessageId { get; set; } = "";

    public string? Product { get; set; }

    public string? SiteKey { get; set; }

    public string? EventName { get; set; }

    public DateTimeOffset EventDateUtc { get; set; }

    public string ToKey() => string.Create(
        CultureInfo.InvariantCulture,
        $"{Token(Product)}/{Token(SiteKey)}/{Token(EventName)}/{EventDateUtc.UtcDateTime:yyyy/MM/dd/HH}/{MessageId.ToLowerInvariant()}.json");

    private static string Token(string? text)
    {
        if (string.IsNullOrEmpty(text))
        {
            return "unknown";
        }

        text = text.Replace(' ', '_');
        return ValidToken().IsMatch(text) ? text.ToLowerInvariant() : "invalid";
    }

    [GeneratedRegex("^[a-zA-Z0-9_]+$")]
    private static partial Regex ValidToken();
}

internal sealed record TenantEvent(string Tenant, DateTimeOffset At)
{
    public string ToPartition() => string.Create(CultureInfo.InvariantCulture, $"tenant={Tenant}/dt={At.UtcDateTime:yyyy-MM-dd}");
}

internal sealed record FileMessage(Uri Url);

internal sealed record StoredFile(string Key, long Size);

[JsonSourceGenerationOptions(JsonSerializerDefaults.Web)]
[JsonSerializable(typeof(EventMessage))]
[JsonSerializable(typeof(FileMessage))]
[JsonSerializable(typeof(StoredFile))]
[JsonSerializable(typeof(TenantEvent))]
internal sealed partial class MessageJson : JsonSerializerContext;

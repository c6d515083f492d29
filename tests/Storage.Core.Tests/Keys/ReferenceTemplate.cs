using System.Globalization;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;

namespace Storage.Core.Tests.Keys;

/// <summary>The template rules written the obvious way, with strings and a parsed document. Null means a bad message.</summary>
internal static class ReferenceTemplate
{
    public sealed record Part(string Literal, string[] Path, string? Format, string[] Filters)
    {
        public override string ToString() =>
            $"{Literal}{{{string.Join('.', Path).Replace(".[", "[")}{(Format is null ? "" : ":" + Format)}{string.Concat(Filters.Select(filter => "|" + filter))}}}";
    }

    private sealed record Value(string? Text, bool IsBad = false, bool DropsSegment = false);

    public static string? Render(Part[][] segments, string json)
    {
        using var document = JsonDocument.Parse(json);
        var kept = segments
            .Select(parts => parts.Select(part => (part.Literal, Value: Evaluate(part, document.RootElement))).ToList())
            .Where(parts => !parts.Any(part => part.Value.DropsSegment))
            .ToList();
        if (kept.SelectMany(parts => parts).Any(part => part.Value.IsBad || part.Value.Text is null))
        {
            return null;
        }

        var key = string.Join('/', kept.Select(parts => string.Concat(parts.Select(part => part.Literal + part.Value.Text))));
        return key.Split('/').Any(segment => segment is "" or "." or "..") || key.Any(char.IsControl) || Encoding.UTF8.GetByteCount(key) > 1024 ? null : key;
    }

    private static Value Evaluate(Part part, JsonElement root)
    {
        var element = Find(root, part.Path).FirstOrDefault();
        if (element.ValueKind is JsonValueKind.Object or JsonValueKind.Array)
        {
            return new(null, IsBad: true);
        }

        var text = element.ValueKind switch { JsonValueKind.Undefined or JsonValueKind.Null => null, JsonValueKind.String => element.GetString(), _ => element.GetRawText() };
        if (part.Format is not null && text is not null)
        {
            if ((text == "" ? DateTime.MinValue : ParseDate(text)) is not { } date)
            {
                return new(null, IsBad: true);
            }

            text = date == DateTime.MinValue ? null : date.ToString(part.Format, CultureInfo.InvariantCulture);
        }
        else if (text == "0001-01-01T00:00:00" && part.Filters.Any(filter => filter is "optional" or "default:X y"))
        {
            text = null;
        }

        foreach (var filter in part.Filters)
        {
            if (filter == "optional" && string.IsNullOrEmpty(text))
            {
                return new(null, DropsSegment: true);
            }

            text = (filter, text) switch
            {
                ("default:X y", null or "") => "X y",
                ("token", null or "") => "unknown",
                ("token", _) => Regex.IsMatch(text, @"^[A-Za-z0-9_ ]+\z") ? text.Replace(' ', '_').ToLowerInvariant() : "invalid",
                ("lower", not null) => text.ToLowerInvariant(),
                ("slug", not null) => Regex.Replace(text.ToLowerInvariant(), @"[^\p{L}\p{Nd}]+", "-"),
                _ => text,
            };
        }

        return new(text);
    }

    private static DateTime? ParseDate(string text) =>
        long.TryParse(text, out var epoch) ? FromEpoch(epoch)
        : Regex.IsMatch(text, @"^\d{4}-\d\d-\d\d") ? DateTimeOffset.Parse(text, CultureInfo.InvariantCulture, DateTimeStyles.AssumeUniversal).UtcDateTime
        : null;

    private static DateTime? FromEpoch(long epoch)
    {
        var date = DateTime.UnixEpoch.AddMilliseconds(epoch >= 100_000_000_000 ? epoch : epoch * 1000);
        return date.Year < 2200 ? date : null;
    }

    // Every match, best first: at each level, exact names come before those in another case.
    private static IEnumerable<JsonElement> Find(JsonElement root, string[] path) =>
        path.Aggregate(
            (IEnumerable<(JsonElement Element, string Rank)>)[(root, "")],
            (found, step) => found.SelectMany(parent => (step[0], parent.Element.ValueKind) switch
            {
                ('[', JsonValueKind.Array) => parent.Element.EnumerateArray().Skip(step[1] - '0').Take(1).Select(item => (item, parent.Rank)),
                (not '[', JsonValueKind.Object) => parent.Element.EnumerateObject()
                    .Where(property => property.Name.Equals(step, StringComparison.OrdinalIgnoreCase))
                    .Select(property => (property.Value, parent.Rank + (property.Name == step ? "0" : "1"))),
                _ => [],
            }))
        .OrderBy(match => match.Rank, StringComparer.Ordinal)
        .Select(match => match.Element);
}

using System.Text;

namespace Benchmarks.Contenders.Data;

/// <summary>Numbered events of about 1 KB that compress as real ones do: fixed names, words from a small vocabulary, and random ids.</summary>
public static class VariedEvents
{
    public const string KeyTemplate = "tenant={tenant}/dt={at:yyyy-MM-dd}/{$batch}.jsonl";

    private const string NumberStart = "{\"n\":";

    private static readonly string[] Names = ["page_view", "search", "add_to_cart", "checkout", "sign_up", "video_play", "scroll", "error"];
    private static readonly string[] Countries = ["DE", "FR", "GB", "US", "BR", "IN", "JP", "PL", "ES", "SE"];
    private static readonly string[] Words = [.. Enumerable.Range(0, 500).Select(seed => new Random(seed).GetString("eeeaaiioonnrrttsslcdumphgbk", 3 + (seed % 7)))];

    public static string Body(int number, int tenants)
    {
        var random = new Random(number);
        var at = new DateTime(2026, 4, 11, 0, 0, 0, DateTimeKind.Utc).AddMilliseconds((number * 5.0) + random.Next(2000));
        var json = new StringBuilder($$"""
            {{NumberStart}}{{number}},"tenant":"t{{random.Next(tenants)}}","at":"{{at:yyyy-MM-ddTHH:mm:ss.fffZ}}","id":"{{Id(random)}}","name":"{{Pick(Names)}}",
            "user":{"id":{{random.Next(1_000_000)}},"session":"{{Id(random)}}","country":"{{Pick(Countries)}}","ip":"10.{{random.Next(256)}}.{{random.Next(256)}}.{{random.Next(256)}}",
            "agent":"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{{random.Next(120, 140)}}.0.0.0 Safari/537.36"},
            "page":{"url":"https://shop.example.com/{{Pick(Words)}}/{{Pick(Words)}}-{{random.Next(100_000)}}","title":"{{Pick(Words)}} {{Pick(Words)}} {{Pick(Words)}}",
            "loadMilliseconds":{{random.Next(3000)}}},"items":[
            """.ReplaceLineEndings(""));
        while (json.Length < 950)
        {
            json.Append($$"""{"sku":"SKU-{{random.Next(100_000)}}","title":"{{Pick(Words)}} {{Pick(Words)}}","price":{{random.Next(200)}}.99,"quantity":{{random.Next(1, 4)}},"inStock":true},""");
        }

        return $"{json.ToString(0, json.Length - 1)}]}}";

        string Pick(string[] choices) => choices[random.Next(choices.Length)];
    }

    public static int NumberOf(string body) => int.Parse(body.AsSpan(NumberStart.Length..body.IndexOf(',')), provider: null);

    private static Guid Id(Random random) => Guid.ParseExact(random.GetHexString(32), "N");
}

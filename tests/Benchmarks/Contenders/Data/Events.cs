namespace Benchmarks.Contenders.Data;

/// <summary>Numbered JSON events, of 1 KB unless another size is given, and the key that each must get.</summary>
public static class Events
{
    public const int Size = 1000;
    public const string KeyTemplate = "{product|token}/{siteKey|token}/{eventName|token}/{eventDateUtc:yyyy/MM/dd/HH}/{messageId|lower}.json";

    private const int MinRoomBesideDetails = 200;

    private static readonly string Details = string.Join(',', Enumerable.Range(0, 16).Select(i => $$"""{"name":"field{{i}}","value":"value {{i}}","n":{{i}}}"""));

    public static string Body(int number, bool keyFieldsLast = false, int size = Size)
    {
        var fields = $"""
            "messageId":"EV-{number:D8}","product":"My Product","siteKey":"Site{number % 8}","eventName":"Page Viewed","eventDateUtc":"2025-04-11T{number % 24:D2}:30:00Z"
            """;

        // A larger body has more details rather than a longer note, so that it has as many quotes to escape.
        var details = string.Join(',', Enumerable.Repeat(Details, (size - MinRoomBesideDetails) / (Details.Length + 1)));
        var rest = $"\"details\":[{details}],\"note\":\"".PadRight(size - fields.Length - 4, 'x') + '"';
        return keyFieldsLast ? $"{{{rest},{fields}}}" : $"{{{fields},{rest}}}";
    }

    public static string Key(int number) => $"my_product/site{number % 8}/page_viewed/2025/04/11/{number % 24:D2}/ev-{number:D8}.json";
}

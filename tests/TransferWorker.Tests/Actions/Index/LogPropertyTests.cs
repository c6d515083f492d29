using System.Globalization;
using System.Net;
using System.Text;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;
using System.Text.Unicode;
using TransferWorker.Model;

namespace TransferWorker.Tests.Actions.Index;

/// <summary>Holds the parser to a plain one made of strings.</summary>
public sealed partial class LogPropertyTests
{
    private static readonly (string Name, string Field, string[] Pieces)[] Columns =
    [
        ("date", "", ["2026-01-31", "2024-02-29", "2026-01-31", "2026-01-31", "2026-01-31", "2026-02-30", "-"]),
        ("time", "", ["00:00:00", "23:59:59", "12:30:01", "12:30:01", "12:30:01", "12:30:01", "24:00:00", "1:2:3"]),
        ("sc-status", "sc_status", ["200", "000", "-", "404", "-1", "0.50", "007.5", "200", "200", "1.", ".5", "1e3", "1.2.3"]),
        ("cs(User-Agent)", "cs_user_agent", []),
        ("cs-uri-stem", "cs_uri_stem", []),
        ("New-Column", "new_column", []),
    ];

    private static readonly string[] TextPieces = ["a", "/", "-", "+", "%20", "%2520", "%2522", "%255c", "%25", "%22", "%5C", "%0A", "%C3%A9", "%E9", "%", "%G1", "é", "😀", "\\", "\u0001", ",", new('x', 40)];

    [Fact]
    public async Task Any_log_cut_at_any_place_gives_what_the_reference_gives()
    {
        var (rows, malformed) = (0, 0);
        for (var seed = 0; seed < 150; seed++)
        {
            var (bytes, expected) = Generate(new Random(seed));
            (rows, malformed) = (rows + expected.Documents.Count, malformed + expected.MalformedLines.Count);
            var whole = await ParsedLog.OfAsync(bytes, []);
            foreach (var cuts in Enumerable.Range(1, bytes.Length - 1).Select(cut => (int[])[cut]).Append([.. Enumerable.Range(1, bytes.Length)]))
            {
                var parsed = await ParsedLog.OfAsync(bytes, cuts);
                Assert.Equal($"{seed}: {expected}", $"{seed}: {parsed}");
                Assert.Equal(whole.Ids, parsed.Ids);
            }
        }

        Assert.True(rows > 200 && malformed > 100, $"{rows} rows, {malformed} malformed");
    }

    [Theory]
    [InlineData(CloudFrontLogs.Header + "2026-01-01\t00:00:00\t::1\t/a%20b\t200\tA%2520B\tid\t0.1\t-\n")]
    [InlineData("{\"timestamp(ms)\":\"1767225600123\",\"sc-status\":\"200\",\"cs(Host)\":\"a\\u00e9\"}\n{\"timestamp(ms)\":1,\"sc-status\":null}\n")]
    public async Task A_mangled_log_gives_valid_JSON_or_a_clean_refusal(string log)
    {
        var refusals = 0;
        foreach (var bytes in Mangler.Variants(log, 5000))
        {
            var failure = await Record.ExceptionAsync(() => ParsedLog.OfAsync(bytes, []));
            refusals += failure is null ? 0 : Assert.IsType<TransferException>(failure).Failure.Kind == FailureKind.Permanent ? 1 : 5000;
        }

        Assert.InRange(refusals, 1, 4900);
    }

    private static (byte[] Bytes, ParsedLog Expected) Generate(Random random)
    {
        var (text, expected, lineEnd) = (new List<string>(), new ParsedLog(), random.Next(2) == 0 ? "\n" : "\r\n");
        for (var files = random.Next(1, 3); files > 0; files--)
        {
            var columns = Columns.Where((_, i) => i < 2 || random.Next(4) > 0).OrderBy(_ => random.Next()).ToArray();
            text.Add((random.Next(3) == 0 ? "\uFEFF" : "") + "#Fields: " + string.Join(random.Next(2) == 0 ? ' ' : '\t', columns.Select(column => column.Name)));
            for (var rows = random.Next(6); rows > 0; rows--)
            {
                var values = columns.Select(column => string.Concat(column.Pieces.Length > 0 ? random.GetItems(column.Pieces, 1) : random.GetItems(TextPieces, random.Next(1, 5)))).ToArray();
                values = random.Next(12) == 0 ? [.. values, "extra"] : values;
                text.AddRange([.. random.Next(8) == 0 ? [""] : Array.Empty<string>(), string.Join('\t', values)]);
                if (values.Length == columns.Length && Reference(columns.Zip(values, (column, value) => (column.Name, column.Field, value)).ToList()) is { } document)
                {
                    expected.Documents.Add(document);
                }
                else
                {
                    expected.MalformedLines.Add(text.Count);
                }
            }
        }

        return (Encoding.UTF8.GetBytes(string.Join(lineEnd, text) + (random.Next(2) == 0 ? lineEnd : "")), expected);
    }

    private static JsonObject? Reference(List<(string Name, string Field, string Value)> row)
    {
        var timestamp = $"{row.Find(cell => cell.Name == "date").Value}T{row.Find(cell => cell.Name == "time").Value}Z";
        var document = new JsonObject { ["@timestamp"] = timestamp };
        foreach (var (name, field, value) in row.Where(cell => cell.Field != "" && cell.Value != "-"))
        {
            if (name == "sc-status" && !Number().IsMatch(value))
            {
                return null;
            }

            document[field] = name == "sc-status" ? decimal.Parse(value, CultureInfo.InvariantCulture) : Decode(value, isOldUserAgent: name == "cs(User-Agent)" && !value.Contains("%20"));
        }

        return DateTime.TryParseExact(timestamp, "yyyy-MM-ddTHH:mm:ssZ", CultureInfo.InvariantCulture, default, out _) ? document : null;
    }

    private static string Decode(string value, bool isOldUserAgent)
    {
        var encoded = Encoding.UTF8.GetBytes((isOldUserAgent ? EncodedTwice().Replace(value, "%$1") : value).Replace("+", "%2B"));
        var decoded = WebUtility.UrlDecodeToBytes(encoded, 0, encoded.Length);
        return Utf8.IsValid(decoded) ? Encoding.UTF8.GetString(decoded) : value;
    }

    [GeneratedRegex(@"^-?\d+(\.\d+)?$")]
    private static partial Regex Number();

    [GeneratedRegex("%25(20|22|5[cC])")]
    private static partial Regex EncodedTwice();
}

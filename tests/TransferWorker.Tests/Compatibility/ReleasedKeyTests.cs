using System.Text.Json;
using System.Text.RegularExpressions;

namespace TransferWorker.Tests.Compatibility;

public sealed partial class ReleasedKeyTests : ReleaseRig
{
    // The keys that were plainly wrong, each with what its message gives instead.
    private static readonly Dictionary<string, string> Corrected = new()
    {
        ["5138/11/16/09-46-39.000"] = Refusal("message/bad_message: {a:yyyy/MM/dd/HH-mm-ss.fff}"),
    };

    [Fact]
    public async Task Every_template_gives_the_key_or_the_refusal_that_the_release_gave()
    {
        var cases = File.ReadLines(Fixture("keys.jsonl"))
            .Select(line => JsonSerializer.Deserialize<KeyCase>(line, JsonSerializerOptions.Web)!)
            .ToList();
        var routes = cases.Index().Select(entry => $"case{entry.Index}: {Route(entry.Index, entry.Item)}");
        Configure(WithAddresses($$"""
            Workers: {{cases.Count}}
            Sources: { disk: { Prefix: "@DISK@/" }, web: { Prefix: "@WEB@/" }, bucket: { Prefix: "s3://files/" } }
            Routes: { {{string.Join(", ", routes)}} }
            """));
        foreach (var (number, item) in cases.Index())
        {
            Enqueue(number, item);
        }

        await RunAsync("run --until-empty", status: 1);

        Assert.All(cases, (item, number) => Assert.Equal(Expected(item), OutcomeOf(number)));
    }

    private static string Expected(KeyCase item) =>
        item.Key is null ? Refusal(item.Refusal!) : Corrected.GetValueOrDefault(item.Key, item.Key);

    private static string Route(int number, KeyCase item)
    {
        var action = item.Source is null ? "Action: archive" : $"Action: transfer, Source: '{item.Source}'";
        var folders = $"Queue: queues/{number}, DeadLetterQueue: dead/{number}, Destination: store/{number}";
        return $"{{ {folders}, {action}, Key: '{item.Template.Replace("'", "''")}' }}";
    }

    // A refusal promises its label and the placeholder at fault. The rest may be reworded.
    private static string Refusal(string reason) => $"refused as {reason.Split(' ', ':')[0]} {Placeholder().Match(reason)}";

    [GeneratedRegex(@"\{[^}]*\}")]
    private static partial Regex Placeholder();

    // The send command would give the message another id and time.
    private void Enqueue(int number, KeyCase item)
    {
        var attributes = (item.Attributes ?? []).Select(pair => new { name = pair.Key, type = "String", value = pair.Value });
        var header = Json(new { version = 1, id = item.Id, sent = item.Sent, attributes });
        Folder.Write($"queues/{number}/{item.Sent.UtcTicks:D19}-{item.Id:N}-e3b0c44298fc1c14.0.msg", $"{header}\n{item.Message}");
    }

    private string OutcomeOf(int number)
    {
        if (StoredMessage.AllIn(Folder[$"dead/{number}"]) is [var letter])
        {
            return Refusal(letter.Error);
        }

        return Assert.Single(KeysIn(Folder[$"store/{number}"]));
    }

    private sealed record KeyCase(
        string Template,
        string Message,
        Dictionary<string, string>? Attributes,
        string? Source,
        Guid Id,
        DateTimeOffset Sent,
        string? Key,
        string? Refusal);
}

using System.Reflection;
using System.Text.Json;
using System.Text.RegularExpressions;
using Microsoft.Extensions.Logging;

namespace TransferWorker.Tests.Compatibility;

public sealed partial class ReleasedTelemetryTests : ReleaseRig
{
    private const BindingFlags AnyMethod = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    [Fact]
    public async Task Every_metric_is_exported_with_its_type_and_labels()
    {
        await SendLogsAsync();
        Restore("dead-letters/sent", "queues");

        // Some of the runtime's metrics appear only after a collection, which a small budget brings on.
        Variables["DOTNET_GCGen0MaxBudget"] = "40000";

        // In this process, a scrape could show the meters of other tests.
        await using var worker = Executable.Start(Variables, "run");
        using var gateway = GatewayClient.Create(await worker.GatewayUrlAsync());
        await gateway.PutAsync("/files/uploads/a.txt", new StringContent("text")).GivesAsync(201);

        var released = Signature.ReadAll("metrics.txt");
        List<Signature> missing = [];
        var scraping = Eventually.True(async () =>
        {
            missing = Signature.Missing(released, Metrics(await worker.Port().ScrapeAsync()));
            return missing.Count == 0;
        });
        var failure = await Record.ExceptionAsync(() => scraping);

        Assert.Empty(missing);
        Assert.Null(failure);
    }

    [Fact]
    public void Every_log_event_is_declared_with_its_level_and_fields()
    {
        var declared =
            from type in Assembly.Load("transfer-worker").GetTypes()
            from method in type.GetMethods(AnyMethod)
            from message in method.GetCustomAttributes<LoggerMessageAttribute>()
            let fields = Names(MessageField(), message.Message).Select(JsonNamingPolicy.CamelCase.ConvertName)
            select new Signature(message.EventName ?? method.Name, NameOf(message.Level), [.. fields]);

        Assert.Empty(Signature.Missing(Signature.ReadAll("log-events.txt"), [.. declared]));
    }

    [Fact]
    public async Task Logged_lines_carry_the_level_and_fields_of_their_events()
    {
        await SendLogsAsync();
        Restore("dead-letters/sent", "queues");

        var output = await RunAsync("run --until-empty", status: 1);

        var released = Signature.ReadAll("log-events.txt").ToDictionary(signature => signature.Name);
        Assert.All(["Started", "Completed", "MalformedRow", "DeadLettered", "Summary"], name =>
        {
            var line = LogLines.Events(output.Split('\n'), name).First();
            var fields = line.EnumerateObject().Select(field => field.Name).ToHashSet();
            Assert.Equal(released[name].Kind, line.GetProperty("level").GetString());
            Assert.Superset(new HashSet<string>(["time", "message", .. released[name].Members]), fields);
        });
    }

    private static List<Signature> Metrics(string scrape) =>
    [
        .. from family in scrape.Split("# TYPE ").Skip(1)
           let nameAndType = family.Split(' ', '\n')
           select new Signature(nameAndType[0], nameAndType[1], [.. Names(Label(), family)]),
    ];

    private static IEnumerable<string> Names(Regex syntax, string text) => syntax.Matches(text).Select(match => match.Groups[1].Value);

    private static string NameOf(LogLevel level) => level switch
    {
        LogLevel.None => "varies",
        <= LogLevel.Debug => "debug",
        LogLevel.Information => "info",
        LogLevel.Warning => "warn",
        _ => "error",
    };

    [GeneratedRegex("""[{,](\w+)=["]""")]
    private static partial Regex Label();

    [GeneratedRegex(@"\{(\w+)")]
    private static partial Regex MessageField();

    /// <summary>A metric with its type and labels, or a log event with its level and fields.</summary>
    private sealed record Signature(string Name, string Kind, HashSet<string> Members)
    {
        public static List<Signature> ReadAll(string fixture) =>
        [
            .. from line in File.ReadLines(Fixture(fixture))
               let words = line.Split(' ')
               select new Signature(words[0], words[1], [.. words[2..]]),
        ];

        public static List<Signature> Missing(List<Signature> released, List<Signature> today) =>
            released.FindAll(old => !today.Exists(old.IsKeptBy));

        public override string ToString() => string.Join(' ', [Name, Kind, .. Members]);

        private bool IsKeptBy(Signature today) => today.Name == Name && today.Kind == Kind && today.Members.IsSupersetOf(Members);
    }
}

using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Platform;
using TransferWorker.Queues;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>Runs the ordinary commands on folder queues and a folder store, and says what happened.</summary>
internal static class DemoCommand
{
    private const int MaxFilesShown = 4;

    public static async Task<int> RunAsync(Invocation invocation, string folder)
    {
        // A variable such as Routes__events__Queue must not send the samples somewhere real.
        invocation = invocation with { Environment = new Dictionary<string, string>(), LogsAsJson = false };
        var terminal = invocation.Terminal;
        var demo = new DemoFiles(folder.Length > 0 ? folder : ".");
        demo.Write();
        terminal.WriteLine($"Wrote {demo.Config}, with sample files and messages beside it.");

        var settings = invocation.LoadSettings(demo.Config);
        foreach (var route in settings.Routes)
        {
            await SendCommand.RunAsync(invocation, demo.Config, route.Name, [demo.MessagesOf(route.Name)], group: null, attributes: []);
        }

        var summary = await ServeAsync(invocation, settings with { LogLevel = LogLevel.Warning });
        foreach (var output in settings.Routes.Select(route => route.Output).OfType<ObjectSettings>())
        {
            ListStore(terminal, output.Destination.ToString());
        }

        await ShowEventAsync(invocation, settings);
        WriteSummary(terminal, summary, settings.MemoryBudget);
        WriteNextSteps(terminal, demo);
        return summary.IsClean ? ExitStatus.Done : ExitStatus.WorkFailed;
    }

    /// <summary>Reads it as the next service would.</summary>
    private static async Task ShowEventAsync(Invocation invocation, Settings settings)
    {
        var location = settings.FindRoute("photos").Notify!.Queue;
        await using var services = invocation.BuildServices(settings);
        var queue = services.GetRequiredService<MessageQueues>().GetOrCreate(location);
        var inbox = new CopyingInbox(services.GetRequiredService<MessageMemory>());
        var request = new ReceiveRequest(MaxMessages: 1, Wait: TimeSpan.Zero, InvisibleFor: TimeSpan.Zero);
        foreach (var message in await inbox.ReceiveAsync(queue, request, invocation.Stop))
        {
            invocation.Terminal.WriteLine();
            invocation.Terminal.WriteLine($"The listing's event, in {location.Address}");
            invocation.Terminal.WriteLine($"  {message.ReadBody()}");
        }
    }

    private static void WriteSummary(Terminal terminal, RunSummary summary, long memoryBudget)
    {
        var objects = summary.Totals.Objects;
        var stored = Quantities.FormatSize(summary.Totals.Bytes);
        var allocated = Quantities.FormatSize(summary.Usage.AllocatedBytes);
        var allocatedPerObject = Quantities.FormatSize(summary.Usage.AllocatedBytes / Math.Max(objects, 1));
        terminal.WriteLine();
        terminal.WriteLine($"Stored {objects:N0} objects ({stored}) through {Quantities.FormatSize(memoryBudget)} of buffers.");
        terminal.WriteLine(
            $"Allocated {allocated} in all, {allocatedPerObject} an object, with {summary.Usage.Collections} garbage collection(s). "
            + $"Peak memory: {Quantities.FormatSize(ProcessUsage.PeakMemory)}.");
    }

    private static void WriteNextSteps(Terminal terminal, DemoFiles demo)
    {
        var program = GetProgramName();
        var config = QuoteIfNeeded(demo.Config);
        var messages = QuoteIfNeeded(demo.MessagesOf("photos"));
        terminal.WriteLine($"""

            Next, start the worker and watch {RunCommand.DefaultUrl}/metrics:
              {program} run --config {config}
            In another terminal, preview the keys that messages would get, and send them:
              {program} check --config {config} --route photos --message {messages}
              {program} send --config {config} --route photos {messages}
            """);
    }

    private static async Task<RunSummary> ServeAsync(Invocation invocation, Settings settings)
    {
        const string AnyPort = "http://127.0.0.1:0";
        await using var host = invocation.BuildHost(settings, AnyPort, untilEmpty: true);
        return await RunCommand.ServeAsync(host, AnyPort, invocation.Stop);
    }

    private static void ListStore(Terminal terminal, string store)
    {
        var files = Directory.Exists(store) ? Directory.GetFiles(store, "*", SearchOption.AllDirectories) : [];
        var keys = files
            .Select(file => Path.GetRelativePath(store, file))
            .Where(key => !key.StartsWith(StagingFolder.Name, StringComparison.Ordinal))
            .Order(StringComparer.Ordinal)
            .ToList();
        terminal.WriteLine();
        terminal.WriteLine(store);
        foreach (var key in keys.Take(MaxFilesShown))
        {
            terminal.WriteLine($"  {key}  ({Quantities.FormatSize(new FileInfo(Path.Join(store, key)).Length)})");
        }

        if (keys.Count > MaxFilesShown)
        {
            terminal.WriteLine($"  and {keys.Count - MaxFilesShown:N0} more");
        }
    }

    // From a checkout there is no transfer-worker on the path.
    private static string GetProgramName() =>
        File.Exists("src/TransferWorker/TransferWorker.csproj") ? "dotnet run --project src/TransferWorker --" : "transfer-worker";

    private static string QuoteIfNeeded(string path) => path.Any(char.IsWhiteSpace) ? $"\"{path}\"" : path;
}

using Microsoft.Extensions.Logging;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Platform;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>Runs the ordinary commands on folder queues and a folder store, and says what happened.</summary>
internal static class DemoCommand
{
    private const int FilesShown = 3;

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
        var stored = summary.Totals.Objects;
        var allocated = summary.Usage.AllocatedBytes;
        var collections = summary.Usage.Collections;
        foreach (var output in settings.Routes.Select(route => route.Output).OfType<ObjectSettings>())
        {
            ListStore(terminal, output.Destination.ToString());
        }

        var (program, config) = (ProgramName(), Quoted(demo.Config));
        terminal.WriteLine($"""

            Stored {stored:N0} objects ({Quantities.FormatSize(summary.Totals.Bytes)}) through {Quantities.FormatSize(settings.MemoryBudget)} of buffers.
            Allocated {Quantities.FormatSize(allocated)} in all, {Quantities.FormatSize(allocated / Math.Max(stored, 1))} an object, with {collections} garbage collection(s). Peak memory: {Quantities.FormatSize(ProcessUsage.PeakMemory)}.

            Next, start the worker and watch {RunCommand.DefaultUrl}/metrics:
              {program} run --config {config}
            In another terminal, preview the keys that messages would get, and send them:
              {program} check --config {config} --route files --message {Quoted(demo.MessagesOf("files"))}
              {program} send --config {config} --route files {Quoted(demo.MessagesOf("files"))}
            """);
        return summary.IsClean ? ExitStatus.Done : ExitStatus.WorkFailed;
    }

    private static async Task<RunSummary> ServeAsync(Invocation invocation, Settings settings)
    {
        const string AnyPort = "http://127.0.0.1:0";
        await using var host = invocation.BuildHost(settings, AnyPort, untilEmpty: true);
        return await RunCommand.ServeAsync(host, AnyPort, invocation.Stop);
    }

    private static void ListStore(Terminal terminal, string store)
    {
        var keys = (Directory.Exists(store) ? Directory.GetFiles(store, "*", SearchOption.AllDirectories) : [])
            .Select(file => Path.GetRelativePath(store, file))
            .Where(key => !key.StartsWith(StagingFolder.Name, StringComparison.Ordinal))
            .Order(StringComparer.Ordinal)
            .ToList();
        terminal.WriteLine();
        terminal.WriteLine(store);
        foreach (var key in keys.Take(FilesShown))
        {
            terminal.WriteLine($"  {key}  ({Quantities.FormatSize(new FileInfo(Path.Join(store, key)).Length)})");
        }

        if (keys.Count > FilesShown)
        {
            terminal.WriteLine($"  and {keys.Count - FilesShown:N0} more");
        }
    }

    // From a checkout there is no transfer-worker on the path.
    private static string ProgramName() => File.Exists("src/TransferWorker/TransferWorker.csproj") ? "dotnet run --project src/TransferWorker --" : "transfer-worker";

    private static string Quoted(string path) => path.Any(char.IsWhiteSpace) ? $"\"{path}\"" : path;
}

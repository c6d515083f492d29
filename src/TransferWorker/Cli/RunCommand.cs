using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

internal static class RunCommand
{
    public const string DefaultUrl = "http://127.0.0.1:9464";

    private static readonly TimeSpan ProgressInterval = TimeSpan.FromMilliseconds(250);

    public static async Task<int> RunAsync(Invocation invocation, string? config, bool untilEmpty, string? urls)
    {
        var settings = invocation.LoadSettings(config);
        var log = invocation.CreateLog(settings);
        var summary = await ServeAsync(invocation, settings, urls ?? UrlsFrom(invocation.Environment), untilEmpty, log);

        // The summary is the command's result, so no LogLevel hides it.
        summary.WriteTo(invocation.CreateLog(settings with { LogLevel = default }));
        return !untilEmpty || summary.IsClean ? ExitStatus.Done : ExitStatus.WorkFailed;
    }

    public static async Task<RunSummary> ServeAsync(Invocation invocation, Settings settings, string urls, bool untilEmpty, TerminalLogger log)
    {
        using var components = invocation.CreateComponents(settings);
        await using var host = new WorkerHost(components, urls, untilEmpty, invocation.Environment, log);
        await host.StartAsync();
        var summary = new RunSummary(host.Pipeline.Routes);
        var (routes, budget) = (string.Join(", ", settings.Routes.Select(route => route.Name)), Quantities.FormatSize(settings.MemoryBudget));
        if (host.GatewayUrls is { } gateway)
        {
            log.GatewayStarted(gateway);
        }

        log.Started(routes, settings.Workers, budget, host.Url);
        foreach (var warning in settings.Warnings)
        {
            log.ConfigWarning(warning);
        }

        await using (invocation.Terminal.IsInteractive ? new Timer(_ => invocation.Terminal.ShowProgress(summary.Progress(components.Pool)), null, ProgressInterval, ProgressInterval) : null)
        {
            if (await Task.WhenAny(host.Running, Task.Delay(Timeout.Infinite, invocation.Stop)) != host.Running)
            {
                log.Stopping(settings.ShutdownGrace.TotalSeconds);
            }

            await host.StopAsync();
        }

        if (invocation.Terminal.IsInteractive)
        {
            invocation.Terminal.ShowProgress("");
        }

        foreach (var route in host.Pipeline.Routes.Where(route => untilEmpty && !route.WasDrained))
        {
            log.NotDrained(route.Name, route.Breaker.State == BreakerState.Paused ? route.Breaker.Cause! : route.HasGivenUp ? route.Receiver.LastFailure!.Detail : "The worker was stopped.");
        }

        return summary;
    }

    private static string UrlsFrom(IReadOnlyDictionary<string, string> environment) =>
        environment.GetValueOrDefault("ASPNETCORE_URLS")
        ?? environment.GetValueOrDefault("DOTNET_URLS")
        ?? (environment.GetValueOrDefault("ASPNETCORE_HTTP_PORTS") is { } ports ? string.Join(';', ports.Split(';').Select(port => $"http://*:{port.Trim()}")) : DefaultUrl);
}

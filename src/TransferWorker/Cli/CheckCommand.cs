using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Queues.Folder;

namespace TransferWorker.Cli;

/// <summary>Tries everything a config names. It receives no message and leaves no object.</summary>
internal sealed class CheckCommand(Invocation invocation)
{
    private static readonly TimeSpan Deadline = TimeSpan.FromSeconds(15);

    private bool _hasFailed;

    public async Task<int> RunAsync(string? config, string? routeName, string? messageFile, MessageAttribute[] attributes)
    {
        var settings = invocation.LoadSettings(config);
        using var components = invocation.CreateComponents(settings);
        var routes = routeName is null ? settings.Routes : [settings.FindRoute(routeName)];
        if (messageFile is not null && routes.Count > 1)
        {
            throw new UsageException("--message needs --route, to say whose templates apply.");
        }

        Print(new("ok", "config", $"{settings.Routes.Count} route(s), {settings.Workers} workers, {Quantities.FormatSize(settings.MemoryBudget)} of buffers"));
        foreach (var warning in settings.Warnings)
        {
            Print(new("note", "config", warning));
        }

        foreach (var check in routes.SelectMany(route => Start(route, components)).Concat(StartSources(components)).ToList())
        {
            Print(await check);
        }

        if (messageFile is not null)
        {
            await PreviewAsync(components.FindRoute(routes[0].Name), messageFile, attributes);
        }

        return _hasFailed ? ExitStatus.WorkFailed : ExitStatus.Done;
    }

    private static async Task<string> DescribeAsync(IMessageQueue queue, CancellationToken cancellationToken)
    {
        var depth = await queue.CountAsync(cancellationToken);
        return $"{(queue is FolderQueue ? "the folder " : "")}{queue.Address} has {depth.Visible:N0} waiting and {depth.Hidden:N0} in flight or delayed";
    }

    private IEnumerable<Task<Finding>> Start(RouteSettings route, Components components)
    {
        var queued = route.Queue is null ? null : components.FindRoute(route.Name);
        if (queued is not null)
        {
            yield return TryAsync($"{route.Name} queue", token => DescribeAsync(queued.Queue, token));
        }

        if (queued?.DeadLetters is { } deadLetters)
        {
            yield return TryAsync($"{route.Name} dead letters", token => DescribeAsync(deadLetters, token));
        }

        yield return TryAsync($"{route.Name} destination", async token =>
        {
            await components.Actions[route.Name].ProbeAsync(token);
            return $"{route.Output.Description} takes writes";
        });
    }

    private IEnumerable<Task<Finding>> StartSources(Components components) => components.Sources.Sources.Select(source =>
        TryAsync($"source {source.Settings.Name}", async token => $"{source.Settings.Prefix}: {await source.Reader.CheckAsync(token)}"));

    private async Task PreviewAsync(Route route, string file, MessageAttribute[] attributes)
    {
        using var input = await MessageFiles.OpenAsync([file], invocation.Terminal, invocation.Stop);
        foreach (var (index, body) in input.Read().Index())
        {
            var message = new QueueMessage { Id = Guid.Empty.ToString(), Body = body, Sent = DateTimeOffset.UtcNow, Attributes = attributes };
            Print(await TryAsync($"message {index + 1}", async token =>
                await route.Action.PreviewAsync(message, token) is { Count: > 0 } objects ? string.Join("; ", objects) : "asks for nothing, and would be ignored"));
        }
    }

    private async Task<Finding> TryAsync(string subject, Func<CancellationToken, Task<string>> check)
    {
        using var deadline = CancellationTokenSource.CreateLinkedTokenSource(invocation.Stop);
        deadline.CancelAfter(Deadline);
        try
        {
            return new("ok", subject, await check(deadline.Token));
        }
        catch (Exception failure) when (!invocation.Stop.IsCancellationRequested)
        {
            _hasFailed = true;
            return new("FAIL", subject, Failure.From(failure, Stage.Message).Detail);
        }
    }

    private void Print(Finding finding) => invocation.Terminal.WriteLine($"{finding.Verdict,-4}  {finding.Subject}: {SafeText.OneLine(finding.Detail)}");

    private sealed record Finding(string Verdict, string Subject, string Detail);
}

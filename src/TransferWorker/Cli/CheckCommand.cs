using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Actions;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Sources;

namespace TransferWorker.Cli;

/// <summary>Tries everything a config names. It receives no message and leaves no object.</summary>
internal sealed class CheckCommand(Invocation invocation, Settings settings, RouteTable routes, MessageQueues queues, AllowList allowList)
{
    private static readonly TimeSpan CheckTimeout = TimeSpan.FromSeconds(15);

    private bool _hasFailed;

    public static async Task<int> RunAsync(
        Invocation invocation, string? config, string? routeName, string? messageFile, MessageAttribute[] attributes)
    {
        await using var services = invocation.BuildServices(invocation.LoadSettings(config));
        return await ActivatorUtilities.CreateInstance<CheckCommand>(services, invocation).CheckAsync(routeName, messageFile, attributes);
    }

    private async Task<int> CheckAsync(string? routeName, string? messageFile, MessageAttribute[] attributes)
    {
        var chosen = routeName is null ? settings.Routes : [settings.FindRoute(routeName)];
        if (messageFile is not null && chosen.Count > 1)
        {
            throw new UsageException("--message needs --route, to say whose templates apply.");
        }

        var budget = Quantities.FormatSize(settings.MemoryBudget);
        Print(new Finding("ok", "config", $"{settings.Routes.Count} route(s), {settings.Workers} workers, {budget} of buffers"));
        foreach (var warning in settings.Warnings)
        {
            Print(new Finding("note", "config", warning));
        }

        // All run at once, and are printed in order.
        List<Task<Finding>> checks = [.. chosen.SelectMany(StartChecks), .. allowList.Sources.Select(CheckSourceAsync)];
        foreach (var check in checks)
        {
            Print(await check);
        }

        foreach (var route in chosen.Where(route => route.Queue is not null))
        {
            await NoteRedriveRisksAsync(route);
        }

        if (messageFile is not null)
        {
            var route = settings.FindQueuedRoute(chosen[0].Name);
            await PreviewAsync(routes[route.Name], messageFile, attributes);
        }

        return _hasFailed ? ExitStatus.WorkFailed : ExitStatus.Done;
    }

    private IEnumerable<Task<Finding>> StartChecks(RouteSettings route)
    {
        if (route.Queue is not null)
        {
            yield return CheckQueueAsync($"{route.Name} queue", route.Queue, QueueUse.Receiving);
        }

        if (route.DeadLetterQueue is not null)
        {
            yield return CheckQueueAsync($"{route.Name} dead letters", route.DeadLetterQueue, QueueUse.Sending);
        }

        yield return TryAsync($"{route.Name} destination", async token =>
        {
            await routes[route.Name].Sink.ProbeAsync(token);
            return route.Output.ProofOfProbe;
        });
    }

    private Task<Finding> CheckQueueAsync(string subject, QueueLocation location, QueueUse use) => TryAsync(subject, async token =>
    {
        var proof = await queues.GetOrCreate(location).CheckAsync(use, token);
        return proof with { Proved = $"{location.Description} {proof.Proved}" };
    });

    private async Task NoteRedriveRisksAsync(RouteSettings route)
    {
        using var deadline = StartDeadline();
        try
        {
            var queue = queues.GetOrCreate(route.Queue!);
            var policy = await queue.ReadRedrivePolicyAsync(deadline.Token);
            foreach (var warning in policy.FindWarnings(queue.IsFifo, route.DeadLetterQueue is not null))
            {
                Print(new Finding("note", route.Name, warning));
            }
        }
        catch (Exception) when (!invocation.Stop.IsCancellationRequested)
        {
            // The queue's own check makes the same call, and has said why it fails.
        }
    }

    private CancellationTokenSource StartDeadline()
    {
        var deadline = CancellationTokenSource.CreateLinkedTokenSource(invocation.Stop);
        deadline.CancelAfter(CheckTimeout);
        return deadline;
    }

    private Task<Finding> CheckSourceAsync(AllowedSource source) => TryAsync($"source {source.Settings.Name}", async token =>
    {
        var proof = await source.Reader.CheckAsync(token);
        return proof with { Proved = $"{source.Settings.Prefix}: {proof.Proved}" };
    });

    private async Task PreviewAsync(Route route, string file, MessageAttribute[] attributes)
    {
        using var input = await MessageFiles.OpenAsync([file], invocation.Terminal, invocation.Stop);
        foreach (var (index, body) in input.Read().Index())
        {
            var message = new QueueMessage(MessageFields.Pack(body, attributes)) { Id = Guid.Empty.ToString(), Sent = DateTimeOffset.UtcNow };
            Print(await TryAsync($"message {index + 1}", token => DryRun.DescribeAsync(route, message, token)));
        }
    }

    private async Task<Finding> TryAsync(string subject, Func<CancellationToken, Task<Proof>> check)
    {
        using var deadline = StartDeadline();
        try
        {
            var (proved, notProved) = await check(deadline.Token);
            return notProved is null
                ? new Finding("ok", subject, proved)
                : new Finding("maybe", subject, $"{proved}. Not proved: {notProved}");
        }
        catch (Exception failure) when (!invocation.Stop.IsCancellationRequested)
        {
            _hasFailed = true;
            return new Finding("FAIL", subject, Failure.From(failure, Stage.Message).Detail);
        }
    }

    private void Print(Finding finding) =>
        invocation.Terminal.WriteLine($"{finding.Verdict,-5} {finding.Subject}: {SafeText.OneLine(finding.Detail)}");

    private sealed record Finding(string Verdict, string Subject, string Detail);
}

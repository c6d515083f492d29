using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>Moves a route's dead letters back. Each is deleted only once the route's queue has it.</summary>
internal sealed class RedriveCommand(string route, IMessageQueue queue, IMessageQueue deadLetters, bool isQueueShared, bool isDryRun)
{
    // SQS lets about 120,000 messages be in flight.
    private const int MostHeld = 100_000;
    private const int EmptyPollsAtTheEnd = 2;
    private const string NoReason = "unknown";

    private static readonly ReceiveRequest Poll = new(IMessageQueue.MaxBatchSize, Wait: TimeSpan.FromSeconds(1), InvisibleFor: TimeSpan.FromMinutes(15));
    private static readonly TimeSpan CallDeadline = TimeSpan.FromSeconds(30);

    private readonly Dictionary<string, (int Count, string Example)> _byReason = [];

    // Letters that stay. They are kept hidden until the end, so that each is seen once.
    private readonly Dictionary<string, QueueMessage> _held = [];
    private int _ofOtherRoutes;

    public static async Task<int> RunAsync(Invocation invocation, string? config, string routeName, bool isDryRun)
    {
        var settings = invocation.LoadSettings(config);
        var route = settings.FindQueuedRoute(routeName);
        var location = route.DeadLetterQueue ?? throw new UsageException($"Route {route.Name} has no DeadLetterQueue.");
        var isQueueShared = settings.Routes.Count(other => other.DeadLetterQueue == location) > 1;

        await using var services = invocation.BuildServices(settings);
        var queues = services.GetRequiredService<MessageQueues>();
        var deadLetters = queues.GetOrCreate(location);
        var command = new RedriveCommand(route.Name, queues.GetOrCreate(route.Queue!), deadLetters, isQueueShared, isDryRun);
        var expected = (await CallAsync(deadLetters.CountAsync)).Total;
        try
        {
            await command.DrainAsync(expected, invocation.Stop);
        }
        finally
        {
            command.Report(invocation.Terminal, expected);
            await command.ReleaseAsync();
        }

        return ExitStatus.Done;
    }

    private static async Task<T> CallAsync<T>(Func<CancellationToken, Task<T>> call)
    {
        using var deadline = new CancellationTokenSource(CallDeadline);
        return await call(deadline.Token);
    }

    private static async Task SettleAsync(IEnumerable<QueueMessage> letters, Func<IReadOnlyList<BatchEntry>, CancellationToken, Task> call)
    {
        foreach (var batch in letters.Select(letter => new BatchEntry(letter)).Chunk(IMessageQueue.MaxBatchSize))
        {
            using var deadline = new CancellationTokenSource(CallDeadline);
            await call(batch, deadline.Token);
            if (batch.FirstOrDefault(entry => entry.Status == EntryStatus.Unconfirmed) is { } failed)
            {
                throw new QueueException($"The dead-letter queue did not confirm message {failed.Message.Id}, which will show there again. {failed.Error}");
            }
        }
    }

    private async Task DrainAsync(long expected, CancellationToken stop)
    {
        // A running worker may dead-letter again what we move back. Those are newer than this, and are left.
        var startedAt = DateTimeOffset.UtcNow;
        long seen = 0;
        for (var emptyPolls = 0; emptyPolls < EmptyPollsAtTheEnd && _held.Count < MostHeld && seen < expected + MostHeld;)
        {
            stop.ThrowIfCancellationRequested();
            var letters = await CallAsync(token => deadLetters.ReceiveAsync(Poll, token));
            var fresh = letters.Where(letter => !_held.ContainsKey(letter.Id) && letter.Sent <= startedAt).ToList();
            foreach (var letter in letters)
            {
                _held[letter.Id] = new QueueMessage { Id = letter.Id, Receipt = letter.Receipt, Body = "" };
            }

            emptyPolls = fresh.Count == 0 && (letters.Count == 0 || seen >= expected) ? emptyPolls + 1 : 0;
            seen += fresh.Count;
            var ours = fresh.FindAll(IsOurs);
            _ofOtherRoutes += fresh.Count - ours.Count;
            if (!isDryRun)
            {
                await SendCommand.SendAsync(queue, ours.Select(DeadLetter.Restore), CancellationToken.None);
                ours.ForEach(letter => _held.Remove(letter.Id));
                await SettleAsync(ours, deadLetters.DeleteAsync);
            }

            ours.ForEach(Count);
        }
    }

    // In a shared queue, a letter that names no route could be anyone's.
    private bool IsOurs(QueueMessage letter) =>
        DeadLetter.ReadReason(letter) is { } reason ? reason.Route.Equals(route, StringComparison.OrdinalIgnoreCase) : !isQueueShared;

    private void Count(QueueMessage letter)
    {
        var (label, _, detail) = DeadLetter.ReadReason(letter) ?? (NoReason, "", "No reason was recorded. The queue's own redrive policy may have moved it.");
        var (count, example) = _byReason.GetValueOrDefault(label, (0, detail));
        _byReason[label] = (count + 1, example);
    }

    private Task ReleaseAsync() => SettleAsync(_held.Values, deadLetters.ChangeVisibilityAsync);

    private void Report(Terminal terminal, long expected)
    {
        foreach (var (label, (count, example)) in _byReason.OrderByDescending(reason => reason.Value.Count))
        {
            terminal.WriteLine(SafeText.OneLine($"{count,8:N0}  {label,-22} such as: {example}"));
        }

        var total = _byReason.Values.Sum(reason => reason.Count);
        terminal.WriteLine(isDryRun ? $"{total:N0} dead letter(s) would move to {queue.Address}." : $"Moved {total:N0} dead letter(s) to {queue.Address}.");
        if (_ofOtherRoutes > 0)
        {
            terminal.WriteLine($"{_ofOtherRoutes:N0} belong to other routes, or name none, and stay.");
        }

        if (expected > total + _ofOtherRoutes)
        {
            terminal.WriteLine($"About {expected - total - _ofOtherRoutes:N0} more were not seen: in flight elsewhere, or behind others of their FIFO group.");
        }
    }
}

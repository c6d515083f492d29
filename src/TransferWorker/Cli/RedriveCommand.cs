using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;

namespace TransferWorker.Cli;

/// <summary>Moves a route's dead letters back. Each is deleted only once the route's queue has it.</summary>
internal sealed class RedriveCommand(
    string[] owners, IMessageQueue queue, IMessageQueue deadLetters, CopyingInbox inbox, bool isQueueShared, bool isDryRun)
{
    // SQS lets about 120,000 messages be in flight.
    private const int MaxHeld = 100_000;
    private const int MaxEmptyPolls = 2;

    private static readonly TimeSpan CallTimeout = TimeSpan.FromSeconds(30);
    private static readonly ReceiveRequest Poll =
        new(IMessageQueue.MaxBatchSize, Wait: TimeSpan.FromSeconds(1), InvisibleFor: TimeSpan.FromMinutes(15));

    // Letters that stay. They are kept hidden until the end, so that each is seen once.
    private readonly Dictionary<string, QueueMessage> _held = [];

    public static async Task<int> RunAsync(Invocation invocation, string? config, string routeName, bool isDryRun)
    {
        var settings = invocation.LoadSettings(config);
        var route = settings.FindQueuedRoute(routeName);
        var location = route.DeadLetterQueue ?? throw new UsageException($"Route {route.Name} has no DeadLetterQueue.");
        var isQueueShared = settings.Queues.Count(other => other.First.DeadLetterQueue == location) > 1;

        // A letter that got to no route is its whole queue's.
        string[] owners = [route.Name, settings.FindQueueOf(route).Name];

        await using var services = invocation.BuildServices(settings);
        var queues = services.GetRequiredService<MessageQueues>();
        var deadLetters = queues.GetOrCreate(location);
        var queue = queues.GetOrCreate(route.Queue!);
        var inbox = new CopyingInbox(services.GetRequiredService<MessageMemory>());
        var command = new RedriveCommand(owners, queue, deadLetters, inbox, isQueueShared, isDryRun);
        var expected = (await WithTimeoutAsync(deadLetters.CountAsync)).Total;
        var report = new RedriveReport(queue.Address, expected, isDryRun);
        try
        {
            await command.DrainAsync(expected, report, invocation.Stop);
        }
        finally
        {
            report.WriteTo(invocation.Terminal);
            await command.ReleaseHeldAsync();
        }

        return ExitStatus.Done;
    }

    private static async Task<T> WithTimeoutAsync<T>(Func<CancellationToken, Task<T>> call)
    {
        using var timeout = new CancellationTokenSource(CallTimeout);
        return await call(timeout.Token);
    }

    private static async Task SettleAsync(IEnumerable<QueueMessage> letters, Func<IReadOnlyList<BatchEntry>, CancellationToken, Task> call)
    {
        foreach (var batch in letters.Select(letter => new BatchEntry(letter)).Chunk(IMessageQueue.MaxBatchSize))
        {
            using var timeout = new CancellationTokenSource(CallTimeout);
            await call(batch, timeout.Token);
            if (batch.FirstOrDefault(entry => entry.Status == EntryStatus.Unconfirmed) is { } failed)
            {
                throw new QueueException(
                    $"The dead-letter queue did not confirm message {failed.Message.Id}, which will show there again. {failed.Error}");
            }
        }
    }

    private async Task DrainAsync(long expected, RedriveReport report, CancellationToken stop)
    {
        // A running worker may dead-letter again what we move back. Those are newer than this, and are left.
        var startedAt = DateTimeOffset.UtcNow;
        long seen = 0;
        var emptyPolls = 0;
        while (emptyPolls < MaxEmptyPolls && _held.Count < MaxHeld && seen < expected + MaxHeld)
        {
            stop.ThrowIfCancellationRequested();
            var letters = await WithTimeoutAsync(token => inbox.ReceiveAsync(deadLetters, Poll, token));
            var unseen = letters.Where(letter => !_held.ContainsKey(letter.Id) && letter.Sent <= startedAt).ToList();
            Hold(letters);

            // A poll that gives only repeats and newer letters counts as empty once all the expected ones have been seen.
            var isEmptyPoll = unseen.Count == 0 && (letters.Length == 0 || seen >= expected);
            emptyPolls = isEmptyPoll ? emptyPolls + 1 : 0;
            seen += unseen.Count;

            var ours = unseen.FindAll(BelongsToRoute);
            report.AddOfOtherRoutes(unseen.Count - ours.Count);
            if (!isDryRun)
            {
                await MoveAsync(ours);
            }

            ours.ForEach(report.AddMoved);
        }
    }

    private void Hold(QueueMessage[] letters)
    {
        foreach (var letter in letters)
        {
            // Releasing a letter takes only its receipt, so its body is not kept in memory.
            _held[letter.Id] = new QueueMessage(packed: default, letter.Receipt) { Id = letter.Id };
        }
    }

    private async Task MoveAsync(List<QueueMessage> letters)
    {
        var messages = letters.Select(letter => DeadLetter.Restore(letter, deadLetters.IsFifo, queue.IsFifo));
        await SendCommand.SendAsync(queue, messages, CancellationToken.None);
        foreach (var letter in letters)
        {
            _held.Remove(letter.Id);
        }

        await SettleAsync(letters, deadLetters.DeleteAsync);
    }

    private bool BelongsToRoute(QueueMessage letter)
    {
        if (DeadLetter.ReadReason(letter) is { } reason)
        {
            return owners.Contains(reason.Route, StringComparer.OrdinalIgnoreCase);
        }

        // In a shared queue, a letter that names no route could be anyone's.
        return !isQueueShared;
    }

    private Task ReleaseHeldAsync() => SettleAsync(_held.Values, deadLetters.ChangeVisibilityAsync);
}

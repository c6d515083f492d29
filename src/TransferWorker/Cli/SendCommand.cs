using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;

namespace TransferWorker.Cli;

internal static class SendCommand
{
    private static readonly TimeSpan SendDeadline = TimeSpan.FromSeconds(30);

    public static async Task<int> RunAsync(Invocation invocation, string? config, string routeName, string[] files, string? group, MessageAttribute[] attributes)
    {
        var settings = invocation.LoadSettings(config);
        await using var services = invocation.BuildServices(settings);
        var queue = services.GetRequiredService<MessageQueues>().GetOrCreate(settings.FindQueuedRoute(routeName).Queue!);
        if (files.Length == 0 && invocation.Terminal.InputIsKeyboard)
        {
            throw new UsageException("Name a file of messages, or pipe them in. To type them, give '-'.");
        }

        if (group is not null && !queue.IsFifo)
        {
            throw new UsageException($"--group is for FIFO queues, and {queue.Address} is none.");
        }

        using var input = await MessageFiles.OpenAsync(files.DefaultIfEmpty("-"), invocation.Terminal, invocation.Stop);
        var messages = input.Read().Select(body => new OutgoingMessage(body) { Attributes = attributes, Group = group ?? OutgoingMessage.DefaultGroup });
        var count = CountValid(messages);
        await SendAsync(queue, messages, invocation.Stop);
        invocation.Terminal.WriteLine($"Sent {count:N0} message{(count == 1 ? "" : "s")} to {queue.Address}.");
        return ExitStatus.Done;
    }

    public static async Task SendAsync(IMessageQueue queue, IEnumerable<OutgoingMessage> messages, CancellationToken stop)
    {
        var sent = 0;
        foreach (var batch in InBatches(messages))
        {
            try
            {
                stop.ThrowIfCancellationRequested();
                using var deadline = new CancellationTokenSource(SendDeadline);
                await queue.SendAsync(batch, deadline.Token);
                sent += batch.Count;
            }
            catch (Exception failure) when (failure is QueueException or OperationCanceledException)
            {
                var cause = failure is QueueException ? failure.Message : stop.IsCancellationRequested ? "Stopped." : $"{queue.Address} did not answer.";
                throw new QueueException($"{cause} {DescribeSent(sent, batch.Count, (failure as QueueException)?.NotTaken)}", failure);
            }
        }
    }

    private static string DescribeSent(int before, int batchSize, IReadOnlyList<int>? notTaken) =>
        notTaken is not null ? $"Messages 1 to {before + batchSize} were sent, except number {string.Join(", ", notTaken.Select(i => before + i + 1))}. No later one was."
        : before == 0 ? "The queue confirmed no message."
        : $"Messages 1 to {before} were sent. The queue confirmed no later one.";

    // Reads everything once before sending, so that a mistake in the input sends nothing and the corrected file no duplicates.
    private static int CountValid(IEnumerable<OutgoingMessage> messages)
    {
        try
        {
            return messages.Count(message => message.CountBytes() <= QueueMessage.MaxBytes ? true : throw new UsageException("A message and its attributes are over 1 MiB."));
        }
        catch (UsageException malformed)
        {
            throw new UsageException($"{malformed.Message} Nothing was sent.");
        }
    }

    private static IEnumerable<List<OutgoingMessage>> InBatches(IEnumerable<OutgoingMessage> messages)
    {
        List<OutgoingMessage> batch = [];
        var bytes = 0;
        foreach (var message in messages)
        {
            var size = message.CountBytes();
            if (batch.Count == IMessageQueue.MaxBatchSize || (batch.Count > 0 && bytes + size > QueueMessage.MaxBytes))
            {
                yield return batch;
                (batch, bytes) = ([], 0);
            }

            batch.Add(message);
            bytes += size;
        }

        if (batch.Count > 0)
        {
            yield return batch;
        }
    }
}

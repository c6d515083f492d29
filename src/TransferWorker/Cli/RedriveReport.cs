using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>Counts the dead letters that a redrive has seen, by reason, and prints the totals.</summary>
internal sealed class RedriveReport(string queueAddress, long expected, bool isDryRun)
{
    private const string UnknownLabel = "unknown";
    private const string UnknownDetail = "No reason was recorded. The queue's own redrive policy may have moved it.";

    private readonly Dictionary<string, (int Count, string Example)> _byReason = [];
    private int _ofOtherRoutes;

    /// <summary>Counts a letter that was moved, or that would be in a dry run.</summary>
    public void AddMoved(QueueMessage letter)
    {
        var reason = DeadLetter.ReadReason(letter);
        var label = reason?.Label ?? UnknownLabel;
        var (count, example) = _byReason.GetValueOrDefault(label, (0, reason?.Detail ?? UnknownDetail));
        _byReason[label] = (count + 1, example);
    }

    public void AddOfOtherRoutes(int count) => _ofOtherRoutes += count;

    public void WriteTo(Terminal terminal)
    {
        foreach (var (label, reason) in _byReason.OrderByDescending(pair => pair.Value.Count))
        {
            terminal.WriteLine(SafeText.OneLine($"{reason.Count,8:N0}  {label,-22} such as: {reason.Example}"));
        }

        var moved = _byReason.Values.Sum(reason => reason.Count);
        terminal.WriteLine(isDryRun
            ? $"{moved:N0} dead letter(s) would move to {queueAddress}."
            : $"Moved {moved:N0} dead letter(s) to {queueAddress}.");
        if (_ofOtherRoutes > 0)
        {
            terminal.WriteLine($"{_ofOtherRoutes:N0} belong to other routes, or name none, and stay.");
        }

        var unseen = expected - moved - _ofOtherRoutes;
        if (unseen > 0)
        {
            terminal.WriteLine($"About {unseen:N0} more were not seen: in flight elsewhere, or behind others of their FIFO group.");
        }
    }
}

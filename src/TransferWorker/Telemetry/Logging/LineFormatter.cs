using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;
using Microsoft.Extensions.Logging.Console;

namespace TransferWorker.Telemetry.Logging;

/// <summary>Writes each event as one line, or drops it while the backlog is full, so that logging never blocks work.</summary>
internal abstract class LineFormatter(string name, LogBacklog backlog) : ConsoleFormatter(name)
{
    // Kestrel calls it an error when it cannot drain the body of a client that has stalled or left.
    private const string ClientLeftEvent = "RequestBodyDrainBodyReaderInvalidState";

    public sealed override void Write<TState>(in LogEntry<TState> logEntry, IExternalScopeProvider? scopeProvider, TextWriter textWriter)
    {
        if (logEntry.EventId.Name == ClientLeftEvent)
        {
            return;
        }

        // These two say how the run ended, and come once.
        var isEssential = logEntry.EventId.Name is nameof(Log.Summary) or nameof(Log.Crashed);
        if (backlog.IsFull && !isEssential)
        {
            backlog.CountDropped();
            return;
        }

        var dropped = backlog.TakeUnreported();
        if (dropped > 0)
        {
            WriteLine(LogLine.ForDropped(dropped), textWriter);
        }

        WriteLine(LogLine.From(logEntry), textWriter);
    }

    protected abstract string Format(LogLine line);

    private void WriteLine(LogLine line, TextWriter writer)
    {
        var text = Format(line);
        backlog.Add(text.Length);
        writer.WriteLine(text);
    }
}

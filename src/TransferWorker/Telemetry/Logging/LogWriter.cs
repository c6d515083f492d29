using System.Text;

namespace TransferWorker.Telemetry.Logging;

/// <summary>Takes the console logger's lines to the terminal, and off the backlog. Only the logger's own thread waits here.</summary>
internal sealed class LogWriter(Terminal terminal) : TextWriter
{
    public override Encoding Encoding => Console.OutputEncoding;

    public override void Write(char value) => Write(value.ToString());

    public override void Write(char[] buffer, int index, int count) => Write(new string(buffer, index, count));

    public override void Write(ReadOnlySpan<char> buffer) => Write(buffer.ToString());

    public override void Write(string? value)
    {
        try
        {
            terminal.Write(value ?? "");
        }
        catch (IOException)
        {
            // A full disk or a closed terminal. If this reached the logger, it would write on its callers' threads from then on.
            terminal.LogBacklog.CountDropped();
        }

        for (var lines = value.AsSpan().Count('\n'); lines > 0; lines--)
        {
            terminal.LogBacklog.RemoveOldest();
        }
    }
}

namespace TransferWorker.Telemetry;

/// <summary>The program's standard streams. On a terminal, one line of progress stays below whatever else is written.</summary>
internal sealed class Terminal(TextWriter output, TextWriter error, Func<Stream> openInput, bool isInteractive)
{
    private const string ClearLine = "\r\e[2K";

    private readonly Lock _lock = new();
    private string _progress = "";

    public bool IsInteractive => isInteractive;

    public bool UsesColour { get; init; }

    /// <summary>Whether standard input is someone's keyboard rather than a pipe or a file.</summary>
    public bool InputIsKeyboard { get; init; }

    public static Terminal ForConsole()
    {
        var isInteractive = !Console.IsOutputRedirected;
        return new Terminal(Console.Out, Console.Error, Console.OpenStandardInput, isInteractive)
        {
            UsesColour = isInteractive && string.IsNullOrEmpty(Environment.GetEnvironmentVariable("NO_COLOR")),
            InputIsKeyboard = !Console.IsInputRedirected,
        };
    }

    public Stream OpenInput() => openInput();

    public void WriteLine(string line = "")
    {
        lock (_lock)
        {
            output.Write($"{(_progress.Length > 0 ? ClearLine : "")}{line}{Environment.NewLine}{_progress}");
        }
    }

    public void WriteError(string line) => error.WriteLine(line);

    public void ShowProgress(string line)
    {
        lock (_lock)
        {
            // With wrapping off, a narrow window cuts the line instead of scrolling.
            _progress = line.Length > 0 ? $"\e[?7l{line}\e[?7h" : "";
            output.Write(ClearLine + _progress);
        }
    }
}

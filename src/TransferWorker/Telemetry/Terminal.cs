using TransferWorker.Telemetry.Logging;

namespace TransferWorker.Telemetry;

/// <summary>The program's standard streams. On a terminal, one line of progress stays below whatever else is written.</summary>
/// <remarks>It locks <see cref="Console.Out"/>, as the runtime does for each console write. A second lock could deadlock with that.</remarks>
internal sealed class Terminal(TextWriter output, TextWriter error, Func<Stream> openInput, bool isInteractive)
{
    private const string ClearLine = "\r\e[2K";
    private const string WrappingOff = "\e[?7l";
    private const string WrappingOn = "\e[?7h";

    private string _progress = "";

    public bool IsInteractive => isInteractive;

    public bool UsesColor { get; init; }

    /// <summary>Whether standard input is someone's keyboard rather than a pipe or a file.</summary>
    public bool InputIsKeyboard { get; init; }

    /// <summary>The log lines that are on their way to this terminal.</summary>
    public LogBacklog LogBacklog { get; } = new();

    /// <summary>Takes over <see cref="Console.Out"/>, which is where the console logger writes.</summary>
    public static Terminal AttachToConsole()
    {
        var isInteractive = !Console.IsOutputRedirected;
        var terminal = new Terminal(Console.Out, Console.Error, Console.OpenStandardInput, isInteractive)
        {
            UsesColor = isInteractive && string.IsNullOrEmpty(Environment.GetEnvironmentVariable("NO_COLOR")),
            InputIsKeyboard = !Console.IsInputRedirected,
        };
        Console.SetOut(new LogWriter(terminal));
        return terminal;
    }

    public Stream OpenInput() => openInput();

    public void WriteLine(string line = "") => Write(line + Environment.NewLine);

    public void Write(string lines)
    {
        lock (Console.Out)
        {
            output.Write(_progress.Length == 0 ? lines : ClearLine + lines + _progress);
        }
    }

    public void WriteError(string line) => error.WriteLine(line);

    public void ShowProgress(string line)
    {
        lock (Console.Out)
        {
            // With wrapping off, a narrow window cuts the line instead of scrolling.
            _progress = line.Length == 0 ? "" : WrappingOff + line + WrappingOn;
            output.Write(ClearLine + _progress);
        }
    }
}

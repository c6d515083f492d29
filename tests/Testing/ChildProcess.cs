using System.Collections.Concurrent;
using System.Diagnostics;
using System.Globalization;

namespace Testing;

/// <summary>A program that a test started, with all it has printed. Disposing it kills it.</summary>
public sealed class ChildProcess : IAsyncDisposable
{
    private readonly Process _process;
    private readonly ConcurrentQueue<string> _lines = new();

    public ChildProcess(string program, IEnumerable<string> arguments, IReadOnlyDictionary<string, string?>? environment = null, string? folder = null)
    {
        var start = new ProcessStartInfo(program, arguments) { RedirectStandardInput = true, RedirectStandardOutput = true, RedirectStandardError = true, WorkingDirectory = folder };
        foreach (var (name, value) in environment ?? new Dictionary<string, string?>())
        {
            start.Environment[name] = value;
        }

        _process = Process.Start(start)!;
        Exited = Task.WhenAll(Collect(_process.StandardOutput), Collect(_process.StandardError), _process.WaitForExitAsync());
    }

    public int Id => _process.Id;

    public Task Exited { get; }

    public IEnumerable<string> Lines => _lines;

    public string Output => string.Join('\n', _lines);

    public StreamWriter Input => _process.StandardInput;

    /// <summary>The highest resident memory so far.</summary>
    public long PeakMemory => Refreshed().PeakWorkingSet64;

    /// <summary>Resident bytes that no file backs: heaps and stacks. Linux only.</summary>
    public long AnonymousMemory
    {
        get
        {
            var line = File.ReadLines($"/proc/{Id}/status").Single(line => line.StartsWith("RssAnon:", StringComparison.Ordinal));
            var kibibytes = line.Split(['\t', ' '], StringSplitOptions.RemoveEmptyEntries)[1];
            return long.Parse(kibibytes, CultureInfo.InvariantCulture) * 1024;
        }
    }

    public long Memory => Refreshed().WorkingSet64;

    public TimeSpan CpuTime => Refreshed().TotalProcessorTime;

    /// <summary>Runs a program to its end, and returns its output if it succeeded.</summary>
    public static async Task<string> RunAsync(string program, IEnumerable<string> arguments, IReadOnlyDictionary<string, string?>? environment = null, string? folder = null)
    {
        await using var child = new ChildProcess(program, arguments, environment, folder);
        child.Input.Close();
        return await child.WaitAsync() is not 0 and var status ? throw new InvalidOperationException($"{program} exited with {status}:\n{child.Output}") : child.Output;
    }

    public async Task<int> WaitAsync()
    {
        await Exited;
        return _process.ExitCode;
    }

    public Task SignalAsync(string signal) => RunAsync("sh", ["-c", $"kill -{signal} {Id.ToString(CultureInfo.InvariantCulture)}"]);

    public async ValueTask DisposeAsync()
    {
        _process.Kill(entireProcessTree: true);
        await Exited;
        _process.Dispose();
    }

    // Reading a pipe blocks its thread, and the pool has few.
    private Task Collect(StreamReader output) => Task.Factory.StartNew(
        () =>
        {
            while (output.ReadLine() is { } line)
            {
                _lines.Enqueue(line);
            }
        },
        CancellationToken.None,
        TaskCreationOptions.LongRunning,
        TaskScheduler.Default);

    private Process Refreshed()
    {
        _process.Refresh();
        return _process;
    }
}

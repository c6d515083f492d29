using System.Diagnostics;
using System.Globalization;

namespace Benchmarks.Running;

/// <summary>A contender under GNU time, which takes its CPU time and peak memory from the kernel when it ends.</summary>
internal sealed class MeasuredProcess : IAsyncDisposable
{
    private static readonly TimeSpan LongestWait = TimeSpan.FromMinutes(30);
    private static readonly TimeSpan PollInterval = TimeSpan.FromMilliseconds(20);

    private readonly TempFolder _folder = new();
    private readonly Stopwatch _clock;

    public MeasuredProcess(string program, IEnumerable<string> arguments, IReadOnlyDictionary<string, string?>? variables = null)
    {
        // .NET and Go both read these, so every contender trusts MinIO in the same way.
        var environment = new Dictionary<string, string?>(variables ?? new Dictionary<string, string?>())
        {
            ["SSL_CERT_FILE"] = _folder.Write("roots/ca.pem", TestCertificate.CertificatePem),
            ["SSL_CERT_DIR"] = _folder["roots"],
        };
        string[] notingItsId = ["sh", "-c", """echo $$ >"$0"; exec "$@" """, _folder["pid"], program, .. arguments];
        _clock = Stopwatch.StartNew();
        Child = new ChildProcess(Tools.Require("time/bin/time"), ["--quiet", "--format=%U %S %M", "--output", _folder["usage"], .. notingItsId], environment);
    }

    public ChildProcess Child { get; }

    /// <summary>The time since it was started.</summary>
    public double Seconds => _clock.Elapsed.TotalSeconds;

    public double CpuSecondsSoFar => Read(process => process.TotalProcessorTime.TotalSeconds);

    public double Memory => Read(process => process.WorkingSet64);

    private int Id => int.Parse(File.ReadAllText(_folder["pid"]), CultureInfo.InvariantCulture);

    /// <summary>Measures a program that ends by itself.</summary>
    public static async Task<Sample> RunAsync(string program, params string[] arguments)
    {
        await using var process = new MeasuredProcess(program, arguments);
        var sample = await process.WaitForExitAsync();
        sample[Metric.Wall] = process.Seconds;
        return sample;
    }

    public async Task WaitUntilAsync(Func<Task<bool>> condition, TimeSpan? interval = null)
    {
        for (; !await condition(); await Task.Delay(interval ?? PollInterval))
        {
            if (Child.Exited.IsCompleted || _clock.Elapsed > LongestWait)
            {
                throw Failed(Child.Exited.IsCompleted ? "ended early" : $"was not done after {LongestWait}");
            }
        }
    }

    /// <summary>Waits for a line of output, and returns the rest of it.</summary>
    public async Task<string> WaitForLineAsync(string prefix)
    {
        await WaitUntilAsync(() => Task.FromResult(LastLine(prefix) is not null));
        return LastLine(prefix)!;
    }

    public string? LastLine(string prefix) => Child.Lines.LastOrDefault(line => line.StartsWith(prefix, StringComparison.Ordinal))?[prefix.Length..];

    public async Task<Sample> StopAsync()
    {
        await ChildProcess.RunAsync("sh", ["-c", $"kill -TERM {Id}"]);
        return await WaitForExitAsync();
    }

    public async Task<Sample> WaitForExitAsync()
    {
        if (await Child.WaitAsync().WaitAsync(LongestWait) is not 0 and var status)
        {
            throw Failed($"exited with {status}");
        }

        var usage = Array.ConvertAll(File.ReadAllText(_folder["usage"]).Split(' '), figure => double.Parse(figure, CultureInfo.InvariantCulture));
        return new Sample { [Metric.Cpu] = usage[0] + usage[1], [Metric.Peak] = usage[2] * 1024 };
    }

    public Exception Failed(string how) => new InvalidOperationException($"The contender {how}:\n{string.Join('\n', Child.Lines.TakeLast(30))}");

    public async ValueTask DisposeAsync()
    {
        await Child.DisposeAsync();
        _folder.Dispose();
    }

    private double Read(Func<Process, double> figure)
    {
        using var process = Process.GetProcessById(Id);
        return figure(process);
    }
}

using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Cli;
using TransferWorker.Hosting;
using TransferWorker.Telemetry;

namespace TransferWorker.Tests.Support;

/// <summary>A command line that runs in this process.</summary>
internal sealed class RunningCommand : IAsyncDisposable
{
    private readonly CancellationTokenSource _stop = new();
    private readonly StringWriter _output = new();
    private readonly TextWriter _writer;

    public RunningCommand(string[] arguments, Dictionary<string, string> variables, byte[] input, Features features, Action<IServiceCollection>? configure)
    {
        _writer = TextWriter.Synchronized(_output);
        var terminal = new Terminal(_writer, _writer, () => new MemoryStream(input), isInteractive: false);
        var invocation = TestServices.CreateInvocation(terminal, variables, _stop.Token);
        invocation = invocation with { Features = features, ConfigureServices = invocation.ConfigureServices + configure };
        Status = Task.Run(() => CommandLine.RunAsync(arguments, invocation));
    }

    public Task<int> Status { get; }

    public string Output
    {
        get
        {
            lock (_writer)
            {
                return _output.ToString();
            }
        }
    }

    public OperationsPort Port => new(() => Output.Split('\n'));

    public Task LogsAsync(string name) => Eventually.True(() => LogLines.Events(Output.Split('\n'), name).Any(), what: $"{name} is logged");

    public async Task<int> StopAsync()
    {
        await _stop.CancelAsync();
        return await Status;
    }

    public async ValueTask DisposeAsync()
    {
        await StopAsync();
        _stop.Dispose();
        _writer.Dispose();
        _output.Dispose();
    }
}

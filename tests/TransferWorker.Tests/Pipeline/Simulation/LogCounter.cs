using Microsoft.Extensions.Logging;
using TransferWorker.Pipeline;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>How often the pipeline logged each event, by name.</summary>
internal sealed class LogCounter : ILogger<TransferPipeline>
{
    private readonly Dictionary<string, int> _counts = [];

    public int this[string name] => _counts.GetValueOrDefault(name);

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public bool IsEnabled(LogLevel logLevel) => logLevel >= LogLevel.Information;

    public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter) =>
        _counts[eventId.Name!] = this[eventId.Name!] + 1;
}

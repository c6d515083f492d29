using System.Diagnostics.Metrics;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.DependencyInjection.Extensions;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;
using Microsoft.Extensions.Logging.Console;
using OpenTelemetry.Metrics;
using Storage.Core.Buffers;
using TransferWorker.Cli;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Telemetry;
using TransferWorker.Telemetry.Logging;

namespace TransferWorker.Tests.Support;

/// <summary>What differs when the worker runs inside the tests' process.</summary>
internal static class TestServices
{
    public static Invocation CreateInvocation(Terminal terminal, IReadOnlyDictionary<string, string> variables, CancellationToken stop = default) =>
        new(terminal, variables, stop) { ConfigureServices = Replace };

    /// <summary>The services of the configured worker, with no host and no output.</summary>
    public static ServiceProvider Build(IReadOnlyDictionary<string, string> variables)
    {
        var invocation = CreateInvocation(new Terminal(TextWriter.Null, TextWriter.Null, () => Stream.Null, isInteractive: false), variables);
        return invocation.BuildServices(invocation.LoadSettings(null));
    }

    private static void Replace(IServiceCollection services)
    {
        // A leaked or misused buffer fails the command.
        services.AddSingleton(provider => new BlockPool(provider.GetRequiredService<Settings>().Memory.Pool, audited: true));
        services.AddSingleton<MessageMemory>(provider => new AuditedMessageMemory(provider.GetRequiredService<Settings>().Memory.Messages));

        // An exporter listens to every meter of its name in the process, and other tests' workers have routes of the same name.
        services.ConfigureOpenTelemetryMeterProvider((provider, metrics) =>
        {
            var own = provider.GetRequiredService<IMeterFactory>();
            metrics.AddView(instrument => instrument.Meter.Name == TransferMetrics.MeterName && instrument.Meter.Scope != own ? MetricStreamConfiguration.Drop : null);
        });

        // Tests run side by side, and the process has one console.
        services.RemoveAll<ILoggerProvider>().AddSingleton<ILoggerProvider, TerminalLogger>();
    }

    private sealed class TerminalLogger(Terminal terminal, IEnumerable<ConsoleFormatter> formatters, Microsoft.Extensions.Options.IOptions<ConsoleLoggerOptions> options)
        : ILoggerProvider, ILogger
    {
        private readonly ConsoleFormatter _formatter = formatters.Single(formatter => formatter.Name == options.Value.FormatterName);

        public ILogger CreateLogger(string categoryName) => this;

        public bool IsEnabled(LogLevel logLevel) => true;

        public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter)
        {
            using var line = new StringWriter();
            using var output = new LogWriter(terminal);
            _formatter.Write(new LogEntry<TState>(logLevel, "", eventId, state, exception, formatter), null, line);
            output.Write(line.ToString());
        }

        public IDisposable? BeginScope<TState>(TState state)
            where TState : notnull => null;

        public void Dispose()
        {
        }
    }
}

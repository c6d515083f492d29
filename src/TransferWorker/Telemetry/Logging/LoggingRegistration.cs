using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.DependencyInjection.Extensions;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Console;

namespace TransferWorker.Telemetry.Logging;

internal static class LoggingRegistration
{
    public static ILoggingBuilder AddTerminal(this ILoggingBuilder logging, Terminal terminal, LogLevel level, bool asJson)
    {
        logging.AddConsole(console =>
        {
            console.FormatterName = asJson ? JsonLineFormatter.FormatterName : TextLineFormatter.FormatterName;

            // The backlog fills first. This only makes sure that no caller ever waits.
            console.MaxQueueLength = 2 * LogBacklog.MaxLines;
            console.QueueFullMode = ConsoleLoggerQueueFullMode.DropWrite;
        });

        // The built-in formatters are never chosen, and each would load its options at the start.
        logging.Services
            .RemoveAll<ConsoleFormatter>()
            .AddSingleton<ConsoleFormatter, JsonLineFormatter>()
            .AddSingleton<ConsoleFormatter, TextLineFormatter>()
            .AddSingleton(terminal);

        // A failed start and a failed probe are reported in our own words.
        return logging
            .SetMinimumLevel(LogLevel.Error)
            .AddFilter(nameof(TransferWorker), level)
            .AddFilter("Microsoft.Extensions.Hosting.Internal.Host", LogLevel.None)
            .AddFilter("Microsoft.Extensions.Diagnostics.HealthChecks", LogLevel.None);
    }
}

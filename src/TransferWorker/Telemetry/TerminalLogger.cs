using System.Buffers;
using System.Globalization;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;
using Microsoft.Extensions.Logging;
using TransferWorker.Model;

namespace TransferWorker.Telemetry;

/// <summary>Writes each event as one line: readable for a person, JSON for anything else.</summary>
internal sealed class TerminalLogger(Terminal terminal, LogLevel minimum, bool asJson) : ILogger, ILoggerProvider
{
    private static readonly JsonWriterOptions JsonOptions = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };

    public bool IsEnabled(LogLevel logLevel) => logLevel >= minimum;

    public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter)
    {
        // Kestrel calls it an error when it cannot drain the body of a client that has stalled or left.
        if (IsEnabled(logLevel) && eventId.Name != "RequestBodyDrainBodyReaderInvalidState")
        {
            var message = SafeText.OneLine(formatter(state, null)) + (exception is null ? "" : " " + SafeText.Clean(exception.ToString()));
            terminal.WriteLine(asJson ? ToJson(logLevel, eventId, message, state as IEnumerable<KeyValuePair<string, object?>>) : ToText(logLevel, message));
        }
    }

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public ILogger CreateLogger(string categoryName) => this;

    public void Dispose()
    {
    }

    private static string NameOf(LogLevel level) => level switch
    {
        <= LogLevel.Debug => "debug",
        LogLevel.Information => "info",
        LogLevel.Warning => "warn",
        _ => "error",
    };

    private static string ToJson(LogLevel level, EventId eventId, string message, IEnumerable<KeyValuePair<string, object?>>? fields)
    {
        var line = new ArrayBufferWriter<byte>();
        using var json = new Utf8JsonWriter(line, JsonOptions);
        json.WriteStartObject();
        json.WriteString("time", DateTime.UtcNow);
        json.WriteString("level", NameOf(level));
        json.WriteString("event", eventId.Name);
        json.WriteString("message", message);
        foreach (var (name, value) in fields?.Where(field => field.Key != "{OriginalFormat}") ?? [])
        {
            json.WritePropertyName(JsonNamingPolicy.CamelCase.ConvertName(name));
            var text = Convert.ToString(value, CultureInfo.InvariantCulture) ?? "";
            if (value is int or long or double)
            {
                json.WriteRawValue(text);
            }
            else
            {
                json.WriteStringValue(SafeText.OneLine(text));
            }
        }

        json.WriteEndObject();
        json.Flush();
        return Encoding.UTF8.GetString(line.WrittenSpan);
    }

    private string ToText(LogLevel level, string message)
    {
        var name = NameOf(level).PadRight(5);
        var colour = level switch { LogLevel.Warning => 33, > LogLevel.Warning => 31, _ => 2 };
        return $"{DateTime.Now:HH:mm:ss} {(terminal.UsesColour ? $"\e[{colour}m{name}\e[0m" : name)} {message}";
    }
}

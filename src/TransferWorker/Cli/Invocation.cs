using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

internal static class ExitStatus
{
    public const int Done = 0;
    public const int WorkFailed = 1;
    public const int WrongUsage = 2;
}

/// <summary>All that a command gets from its process.</summary>
internal sealed record Invocation(Terminal Terminal, IReadOnlyDictionary<string, string> Environment, CancellationToken Stop)
{
    /// <summary>Tests set this, to have a leaked or misused buffer fail the command.</summary>
    public bool AuditsPool { get; init; }

    public Settings LoadSettings(string? file) => SettingsLoader.Load(file, Environment);

    public TerminalLogger CreateLog(Settings settings) => new(Terminal, settings.LogLevel, asJson: !Terminal.IsInteractive);

    public Components CreateComponents(Settings settings) => new(settings, CreateLog(settings), AuditsPool);
}

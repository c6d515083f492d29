using System.Collections;
using System.Runtime.InteropServices;
using TransferWorker.Cli;
using TransferWorker.Telemetry;

using var stop = new CancellationTokenSource();
using var onTerminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, AskToStop);
using var onInterrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, AskToStop);

var environment = Environment.GetEnvironmentVariables().Cast<DictionaryEntry>()
    .Where(variable => variable.Value is string { Length: > 0 })
    .ToDictionary(variable => (string)variable.Key, variable => (string)variable.Value!);
return await CommandLine.RunAsync(args, new Invocation(Terminal.ForConsole(), environment, stop.Token));

// The first signal asks for an orderly stop. A second one gets its default action, which ends the process.
void AskToStop(PosixSignalContext signal)
{
    signal.Cancel = !stop.IsCancellationRequested;
    _ = stop.CancelAsync();
}

using System.Collections;
using TransferWorker.Cli;
using TransferWorker.Telemetry;

using var signals = new StopSignals();
var environment = Environment.GetEnvironmentVariables().Cast<DictionaryEntry>()
    .Where(variable => variable.Value is string { Length: > 0 })
    .ToDictionary(variable => (string)variable.Key, variable => (string)variable.Value!);
return await CommandLine.RunAsync(args, new Invocation(Terminal.AttachToConsole(), environment, signals.Token));

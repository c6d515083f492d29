using System.Runtime.InteropServices;

namespace TransferWorker.Cli;

/// <summary>For every command: the first SIGTERM or SIGINT asks for an orderly stop, and a second one ends the process.</summary>
internal sealed class StopSignals : IDisposable
{
    // What a shell reports for a process that the signal killed.
    private const int InterruptedStatus = 130;
    private const int TerminatedStatus = 143;

    private readonly CancellationTokenSource _stop = new();
    private readonly PosixSignalRegistration _terminate;
    private readonly PosixSignalRegistration _interrupt;

    public StopSignals()
    {
        _terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, signal => Handle(signal, TerminatedStatus));
        _interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, signal => Handle(signal, InterruptedStatus));
    }

    public CancellationToken Token => _stop.Token;

    public void Dispose()
    {
        _terminate.Dispose();
        _interrupt.Dispose();
        _stop.Dispose();
    }

    private void Handle(PosixSignalContext signal, int status)
    {
        // The host's lifetime cancels the default action of every signal, so leaving this one to it would not do.
        if (_stop.IsCancellationRequested)
        {
            Environment.Exit(status);
        }

        signal.Cancel = true;
        _stop.Cancel();
    }
}

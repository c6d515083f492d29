using System.Runtime.InteropServices;

namespace TransferWorker.Cli;

/// <summary>For every command: the first SIGTERM, SIGINT or SIGQUIT asks for an orderly stop, and a second one ends the process.</summary>
internal sealed class StopSignals : IDisposable
{
    private readonly CancellationTokenSource _stop = new();
    private readonly List<PosixSignalRegistration> _registrations = [];

    public StopSignals()
    {
        // Each status is what a shell reports for a process that the signal killed.
        Register(PosixSignal.SIGINT, status: 130);
        Register(PosixSignal.SIGQUIT, status: 131);
        Register(PosixSignal.SIGTERM, status: 143);
    }

    public CancellationToken Token => _stop.Token;

    public void Dispose()
    {
        _registrations.ForEach(registration => registration.Dispose());
        _stop.Dispose();
    }

    private void Register(PosixSignal signal, int status) =>
        _registrations.Add(PosixSignalRegistration.Create(signal, context => Handle(context, status)));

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

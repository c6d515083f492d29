using TransferWorker.Model;

namespace TransferWorker.Pipeline.Destinations;

/// <summary>Tries a route's destination without leaving anything there.</summary>
internal sealed class Prober(ISink sink, PipelineContext context)
{
    private static readonly TimeSpan QuickTimeout = TimeSpan.FromSeconds(3);

    private readonly Lock _lock = new();
    private Task<bool>? _quickProbe;

    /// <summary>Whether a message was stored just after a probe had failed: a policy may refuse the probe's key alone.</summary>
    public bool Misleads { get; set; }

    /// <summary>Returns null if the destination takes writes.</summary>
    public async Task<Failure?> ProbeAsync(CancellationToken cancellationToken)
    {
        try
        {
            await sink.ProbeAsync(cancellationToken);
            Misleads = false;
            return null;
        }
        catch (Exception exception)
        {
            return Failure.From(exception, Stage.Store);
        }
    }

    /// <summary>Whether the destination takes writes, and says so quickly. Those who ask at the same time share a probe.</summary>
    public Task<bool> IsUpAsync()
    {
        lock (_lock)
        {
            if (_quickProbe is not { IsCompleted: false })
            {
                _quickProbe = ProbeQuicklyAsync();
            }

            return _quickProbe;
        }
    }

    private async Task<bool> ProbeQuicklyAsync()
    {
        using var deadline = context.StartDeadline(QuickTimeout);
        return await ProbeAsync(deadline.Token) is null;
    }
}

using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Keeps a queue's redrive policy at hand, and warns of one that could cost a healthy message.</summary>
internal sealed class RedriveWatch(Subscription subscription, PollHealth polls, PipelineContext context)
{
    private static readonly TimeSpan CallTimeout = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan FirstRetryDelay = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan RefreshInterval = TimeSpan.FromMinutes(15);

    private readonly Lock _lock = new();
    private RedrivePolicy? _policy;
    private int _failures;
    private bool _hasAnnouncedFailure;

    /// <summary>False while the policy is unknown.</summary>
    public bool CanSpareReceive(QueueMessage message)
    {
        lock (_lock)
        {
            return _policy?.CanSpareReceive(message) ?? false;
        }
    }

    public async Task RunAsync(CancellationToken stopping)
    {
        do
        {
            await ReadAsync();
        }
        while (await context.TryDelayAsync(GetDelay(), stopping));
    }

    private TimeSpan GetDelay() => _failures == 0 ? RefreshInterval : context.NextBackoff(_failures, FirstRetryDelay, RefreshInterval);

    private async Task ReadAsync()
    {
        try
        {
            using var deadline = context.StartDeadline(CallTimeout);
            Adopt(await subscription.Queue.ReadRedrivePolicyAsync(deadline.Token));
            _failures = 0;
        }
        catch (Exception exception)
        {
            _failures++;
            AnnounceIfRefused(Failure.From(exception, Stage.Receive));
        }
    }

    private void Adopt(RedrivePolicy policy)
    {
        if (policy == _policy)
        {
            return;
        }

        lock (_lock)
        {
            _policy = policy;
        }

        foreach (var warning in policy.FindWarnings(subscription.Queue.IsFifo, subscription.DeadLetters is not null))
        {
            context.Log.ConfigWarning($"Route {subscription.Route.Name}: {warning}");
        }
    }

    // A queue that is down fails its polls too, and they say so.
    private void AnnounceIfRefused(Failure failure)
    {
        if (_failures > 1 && polls.IsHealthy && _policy is null && !_hasAnnouncedFailure)
        {
            _hasAnnouncedFailure = true;
            context.Log.RedrivePolicyUnknown(subscription.Route.Name, failure.Detail);
        }
    }
}

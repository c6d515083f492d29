using TransferWorker.Model;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>With <c>--until-empty</c>, says when a route has done nothing but fail on an outage for long enough.</summary>
/// <param name="hasOtherWork">Whether the route has a message that could still end by itself.</param>
/// <param name="context">Has the clock.</param>
internal sealed class Patience(Func<bool> hasOtherWork, PipelineContext context)
{
    private static readonly TimeSpan ForOutage = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ForThrottling = TimeSpan.FromMinutes(5);

    private readonly Lock _lock = new();
    private TimeSpan? _failingSince;

    /// <summary>The failure on which it ran out.</summary>
    public Failure? EndedBy { get; private set; }

    public void RecordProgress()
    {
        if (_failingSince is null)
        {
            return;
        }

        lock (_lock)
        {
            _failingSince = null;
        }
    }

    /// <summary>A message was really tried, and failed through no fault of its own.</summary>
    public void RecordOutage(Failure failure)
    {
        if (!context.Options.UntilEmpty || hasOtherWork())
        {
            return;
        }

        lock (_lock)
        {
            _failingSince ??= context.Now;
            if (context.Now - _failingSince >= (failure.Reason == Reason.Throttled ? ForThrottling : ForOutage))
            {
                EndedBy = failure;
            }
        }
    }
}

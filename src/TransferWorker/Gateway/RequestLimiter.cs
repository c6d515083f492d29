using System.Threading.RateLimiting;
using Microsoft.AspNetCore.Http;

namespace TransferWorker.Gateway;

/// <summary>Makes requests take turns at work whose memory lies outside the budget. Each counts by its size.</summary>
internal sealed class RequestLimiter(int capacity, TimeSpan maxWait, string work) : IDisposable
{
    // MaxConnections bounds how many wait.
    private readonly ConcurrencyLimiter _limiter = new(new() { PermitLimit = capacity, QueueLimit = int.MaxValue });

    /// <exception cref="GatewayException">Its turn did not come in time.</exception>
    public async Task<IDisposable> EnterAsync(int size, CancellationToken aborted)
    {
        using var deadline = CancellationTokenSource.CreateLinkedTokenSource(aborted);
        deadline.CancelAfter(maxWait);
        try
        {
            var lease = await _limiter.AcquireAsync(size, deadline.Token);
            return lease.IsAcquired ? lease : throw Busy();
        }
        catch (OperationCanceledException) when (!aborted.IsCancellationRequested)
        {
            throw Busy();
        }
    }

    public void Dispose() => _limiter.Dispose();

    private GatewayException Busy() => new(StatusCodes.Status503ServiceUnavailable, $"Too many {work} are under way. Try again.");
}

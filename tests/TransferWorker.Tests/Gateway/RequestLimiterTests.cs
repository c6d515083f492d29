using TransferWorker.Gateway;

namespace TransferWorker.Tests.Gateway;

public sealed class RequestLimiterTests
{
    [Fact]
    public async Task A_request_that_does_not_fit_starts_when_another_ends()
    {
        using var limiter = new RequestLimiter(capacity: 10, Timeout.InfiniteTimeSpan, "jobs");
        var first = await limiter.EnterAsync(6, default);
        using var second = await limiter.EnterAsync(4, default);

        var third = limiter.EnterAsync(5, default);

        Assert.False(third.IsCompleted);
        first.Dispose();
        (await third).Dispose();
    }

    [Fact]
    public async Task A_request_whose_turn_does_not_come_gets_503()
    {
        using var limiter = new RequestLimiter(capacity: 1, TimeSpan.FromMilliseconds(100), "jobs");
        using var first = await limiter.EnterAsync(1, default);

        var refusal = await Assert.ThrowsAsync<GatewayException>(() => limiter.EnterAsync(1, default));

        Assert.Equal(503, refusal.Status);
    }
}

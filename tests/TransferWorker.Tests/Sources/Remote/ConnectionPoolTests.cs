using Microsoft.Extensions.Time.Testing;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Tests.Sources.Remote;

public sealed class ConnectionPoolTests
{
    private readonly FakeTimeProvider _clock = new();

    [Fact]
    public async Task A_refused_login_is_tried_ever_more_rarely()
    {
        List<int> attempts = [];
        var minute = 0;
        using var pool = new ConnectionPool(
            () =>
            {
                attempts.Add(minute);
                throw RemoteFailures.LoginRefused(SourceAddress.Parse("sftp://127.0.0.1/"), "u", "No.");
            },
            4,
            _clock);

        for (; minute < 90; minute++, _clock.Advance(TimeSpan.FromMinutes(1)))
        {
            await Assert.ThrowsAsync<TransferException>(async () => await pool.AcquireAsync(default));
        }

        Assert.Equal([0, 1, 7, 43, 79], attempts);
    }

    [Fact]
    public async Task A_connection_is_closed_when_idle_or_retired_but_never_under_a_user()
    {
        using var pool = new ConnectionPool(() => Task.FromResult<RemoteConnection>(new ScriptedConnection()), 1, _clock);
        var first = (ScriptedConnection)await pool.AcquireAsync(default);
        first.Retire();
        var second = (ScriptedConnection)await pool.AcquireAsync(default);
        _clock.Advance(TimeSpan.FromHours(1));

        Assert.Equal((false, false), (first.HasHungUp, second.HasHungUp));
        pool.Release(first);
        pool.Release(second);
        Assert.Equal((true, false), (first.HasHungUp, second.HasHungUp));
        _clock.Advance(TimeSpan.FromMinutes(2));
        Assert.True(second.HasHungUp);
    }
}

using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Sources.Remote;

/// <summary>A few connections to one server. They are shared and never lent, so nobody waits for another's turn to end.</summary>
/// <remarks>One login runs at a time, and all who need it share its outcome: servers drop bursts, and count failures.</remarks>
internal sealed class ConnectionPool(Func<Task<RemoteConnection>> logIn, int maxConnections, TimeProvider clock) : IDisposable
{
    private const int UsersOfABusyConnection = 2;

    // Shorter than the time after which firewalls forget a quiet connection.
    private static readonly TimeSpan IdleLife = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan FirstPause = TimeSpan.FromMinutes(1);

    // Longer than the half hour over which Windows domains commonly count bad passwords.
    private static readonly TimeSpan LongestPause = TimeSpan.FromMinutes(36);

    private readonly Lock _lock = new();
    private readonly Dictionary<RemoteConnection, (int Users, TimeSpan LastUsed)> _connections = [];
    private Task<Failure?>? _login;
    private ITimer? _sweeper;
    private Failure? _refusal;
    private TimeSpan _pause;
    private TimeSpan _refusedUntil;
    private TimeSpan _fullUntil;
    private bool _isDisposed;

    private TimeSpan Now => clock.GetElapsedTime(0);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<RemoteConnection> AcquireAsync(CancellationToken cancellationToken)
    {
        Task<Failure?> login;
        lock (_lock)
        {
            if (TryShare() is { } connection)
            {
                return connection;
            }

            login = Now < _refusedUntil ? throw new TransferException(_refusal!) : _login ??= Task.Run(LogInAsync, CancellationToken.None);
        }

        var failure = await login.WaitAsync(cancellationToken);
        lock (_lock)
        {
            return TryShare() ?? throw (failure is null ? new IOException("The server hung up after the login.") : new TransferException(failure));
        }
    }

    public void Release(RemoteConnection connection)
    {
        lock (_lock)
        {
            if (_connections.TryGetValue(connection, out var use))
            {
                _connections[connection] = (use.Users - 1, Now);
                DropIfSpent(connection);
            }
        }
    }

    public void Dispose()
    {
        lock (_lock)
        {
            _isDisposed = true;
            _sweeper?.Dispose();
            foreach (var connection in _connections.Keys)
            {
                connection.Dispose();
            }

            _connections.Clear();
        }
    }

    private RemoteConnection? TryShare()
    {
        var (leastUsed, users, usable) = (default(RemoteConnection), int.MaxValue, 0);
        foreach (var (connection, use) in _connections)
        {
            if (connection.IsUsable)
            {
                usable++;
                (leastUsed, users) = use.Users < users ? (connection, use.Users) : (leastUsed, users);
            }
        }

        if (leastUsed is null)
        {
            return null;
        }

        if (users >= UsersOfABusyConnection && usable < maxConnections && Now >= _fullUntil)
        {
            _login ??= Task.Run(LogInAsync);
        }

        _connections[leastUsed] = (users + 1, Now);
        return leastUsed;
    }

    private async Task<Failure?> LogInAsync()
    {
        try
        {
            Add(await logIn());
            return null;
        }
        catch (Exception exception)
        {
            var failure = Failure.From(exception, Stage.Source);
            Note(failure);
            return failure;
        }
    }

    private void Add(RemoteConnection connection)
    {
        lock (_lock)
        {
            (_login, _pause) = (null, TimeSpan.Zero);
            if (_isDisposed)
            {
                connection.Dispose();
                return;
            }

            Sweep();
            _connections[connection] = (0, Now);
            _sweeper ??= clock.CreateTimer(_ => Sweep(), null, IdleLife / 4, IdleLife / 4);
        }
    }

    private void Note(Failure failure)
    {
        lock (_lock)
        {
            _login = null;
            var countsAgainstAccount = failure.Reason == Reason.Forbidden;
            if (_connections.Keys.Any(connection => connection.IsUsable))
            {
                // Many servers limit a user's connections. Those we have will do.
                _fullUntil = Now + (countsAgainstAccount ? LongestPause : FirstPause);
            }
            else if (failure.Kind == FailureKind.Deferred)
            {
                _pause = countsAgainstAccount ? TimeSpan.FromTicks(Math.Clamp(_pause.Ticks * 6, FirstPause.Ticks, LongestPause.Ticks)) : _pause;
                (_refusal, _refusedUntil) = (failure, Now + (countsAgainstAccount ? _pause : FirstPause));
            }
        }
    }

    private void Sweep()
    {
        lock (_lock)
        {
            foreach (var connection in _connections.Keys)
            {
                DropIfSpent(connection);
            }
        }
    }

    private void DropIfSpent(RemoteConnection connection)
    {
        if (_connections[connection] is (0, var lastUsed) && (!connection.IsUsable || Now - lastUsed >= IdleLife))
        {
            _connections.Remove(connection);
            connection.Dispose();
        }
    }
}

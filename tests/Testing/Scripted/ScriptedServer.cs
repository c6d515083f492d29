using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;
using System.Runtime.ExceptionServices;

namespace Testing.Scripted;

/// <summary>An HTTP server on a bare socket, so that a script can misbehave in any way, or pass a request to a real server.</summary>
public sealed class ScriptedServer : IAsyncDisposable
{
    private readonly TcpListener _listener = new(IPAddress.Loopback, 0);
    private readonly CancellationTokenSource _stop = new();
    private readonly ConcurrentQueue<Request> _requests = new();
    private readonly ConcurrentDictionary<Task, bool> _connections = new();
    private readonly Func<Exchange, Task> _script;
    private readonly Task _accepting;
    private Exception? _scriptFailure;

    public ScriptedServer(Func<Exchange, Task> script)
    {
        _script = script;
        _listener.Start(1024);
        Url = $"http://{_listener.LocalEndpoint}";
        _accepting = Task.Run(AcceptAsync);
    }

    public string Url { get; }

    public IReadOnlyCollection<Request> Requests => _requests;

    /// <summary>Passes every request on to a real server, except those that <paramref name="fault"/> returns a task for.</summary>
    public static ScriptedServer Proxy(string upstream, Func<Exchange, Task?> fault)
    {
        var forwarder = new Forwarder(upstream);
        return new(exchange => fault(exchange) ?? forwarder.ForwardAsync(exchange));
    }

    /// <summary>Serves <c>/{seed}/{length}/{any name}</c> as that <see cref="Payload"/>: chunked if the query says "chunked".</summary>
    public static ScriptedServer Payloads() => new(exchange => exchange.ReplyWithPayloadAsync());

    public async ValueTask DisposeAsync()
    {
        await _stop.CancelAsync();
        await _accepting;
        _listener.Dispose();
        await Task.WhenAll(_connections.Keys);
        _stop.Dispose();
        if (_scriptFailure is not null)
        {
            ExceptionDispatchInfo.Throw(_scriptFailure);
        }
    }

    private async Task AcceptAsync()
    {
        try
        {
            while (true)
            {
                var socket = await _listener.AcceptSocketAsync(_stop.Token);
                _connections[Task.Run(() => ServeAsync(socket))] = true;
            }
        }
        catch (OperationCanceledException)
        {
            // Disposed.
        }
    }

    private async Task ServeAsync(Socket socket)
    {
        socket.NoDelay = true;
        using var connection = new Connection(socket, _stop.Token);
        try
        {
            while (!connection.IsClosed && await connection.ReadRequestAsync() is { } request)
            {
                _requests.Enqueue(request);
                await _script(new Exchange(request, connection));
            }
        }
        catch (Exception exception)
        {
            // A client that hangs up is part of many scripts. Anything else is the test's mistake.
            _scriptFailure ??= exception is IOException or SocketException or OperationCanceledException or HttpRequestException ? null : exception;
        }
    }
}

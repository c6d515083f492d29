using DotNet.Testcontainers.Builders;

namespace Testing.Servers;

/// <summary>A real server on a free loopback port, as a process or a container. It starts when a test first needs it.</summary>
public abstract class TestServer : IAsyncDisposable
{
    private readonly Lazy<Task> _started;
    private IAsyncDisposable? _running;

    protected TestServer() => _started = new(StartOnceAsync);

    public string Url => $"{(UsesTls ? "https" : "http")}://127.0.0.1:{Port}";

    protected int Port { get; } = TestEnvironment.FreePort();

    protected TempFolder Folder { get; } = new();

    protected virtual bool UsesTls => false;

    public Task StartAsync() => _started.Value;

    public async ValueTask DisposeAsync()
    {
        await (_running?.DisposeAsync() ?? ValueTask.CompletedTask);
        Folder.Dispose();
        GC.SuppressFinalize(this);
    }

    protected abstract ChildProcess StartProcess();

    /// <summary>A container that listens on <see cref="Port"/>.</summary>
    protected abstract ContainerBuilder DescribeContainer();

    /// <summary>Throws until the server does its job.</summary>
    protected abstract Task ProbeAsync();

    /// <summary>A variable such as <c>TEST_IMAGE_MINIO</c> names another image for the server.</summary>
    private ContainerBuilder ReplaceImage(ContainerBuilder container)
    {
        var name = GetType().Name.Replace("Tls", "").Replace("Server", "").ToUpperInvariant();
        var image = Environment.GetEnvironmentVariable($"TEST_IMAGE_{name}");
        return string.IsNullOrEmpty(image) ? container : container.WithImage(image);
    }

    private async Task StartOnceAsync()
    {
        if (Tools.UsesContainers)
        {
            var container = ReplaceImage(DescribeContainer())
                .WithPortBinding(Port, Port)
                .WithCreateParameterModifier(create => create.HostConfig!.PortBindings!.Values.SelectMany(bindings => bindings).ToList().ForEach(binding => binding.HostIP = "127.0.0.1"))
                .Build();
            _running = container;
            await container.StartAsync();
        }
        else
        {
            _running = StartProcess();
        }

        await Eventually.True(IsReadyAsync, seconds: 120, what: $"{GetType().Name} answers");
    }

    private async Task<bool> IsReadyAsync()
    {
        try
        {
            await ProbeAsync();
            return true;
        }
        catch (Exception)
        {
            return _running is ChildProcess { Exited.IsCompleted: true } process ? throw new InvalidOperationException($"{GetType().Name} exited:\n{process.Output}") : false;
        }
    }
}

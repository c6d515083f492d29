using System.Security.Cryptography;
using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>A base for tests of a source that reads one fresh folder of a real server, through a relay.</summary>
public abstract class RemoteRig : Rig, IAsyncLifetime
{
    private readonly string _name = Guid.NewGuid().ToString("N");
    private readonly List<IDisposable> _owned = [];
    private readonly Stack<IAsyncDisposable> _servers = [];

    protected FileServer Server { get; private set; } = null!;

    protected Relay Relay { get; private set; } = null!;

    protected string Prefix { get; set; } = "";

    public virtual ValueTask InitializeAsync() => default;

    async ValueTask IAsyncDisposable.DisposeAsync()
    {
        await DisposeAsync();
        _owned.ForEach(owned => owned.Dispose());
        foreach (var server in _servers)
        {
            await server.DisposeAsync();
        }

        GC.SuppressFinalize(this);
    }

    /// <summary>Ends a server with the test.</summary>
    protected T Own<T>(T server)
        where T : IAsyncDisposable
    {
        _servers.Push(server);
        return server;
    }

    protected async Task UseAsync(FileServer server, bool isDirect = false)
    {
        await (Server = server).StartAsync();
        _owned.Add(Relay = new Relay(server.ListeningPort));
        Directory.CreateDirectory(Local(""));
        Prefix = $"{server.UrlOfFiles(isDirect ? null : Relay.Port)}/{_name}/";
        ConfigureSource(server.Login);
    }

    protected void ConfigureSource(string settings) =>
        ConfigureRoute("Action: transfer, Destination: ./store, Key: '{$relative|default:file}', MaxAttempts: 1", $"Sources: {{ s: {{ Prefix: '{Prefix}', {settings} }} }}");

    protected string Local(string name) => Path.GetFullPath(Path.Join(Server.Files, _name, name));

    protected string Put(string name, int size = 100, int seed = 1)
    {
        Directory.CreateDirectory(Path.GetDirectoryName(Local(name))!);
        File.WriteAllBytes(Local(name), Payload.Bytes(seed, size));
        File.SetLastWriteTimeUtc(Local(name), new DateTime(2020, 1, 1, 0, 0, 0, DateTimeKind.Utc));
        return Local(name);
    }

    protected string Url(string name) => Bodies.Url(Prefix + name);

    /// <summary>Transfers one file, which must be as <see cref="Put"/> made it.</summary>
    protected async Task TransfersAsync(string name, int size = 100, int seed = 1)
    {
        await ProcessAsync(Url(name));
        var stored = Folder[$"store/{Assert.Single(StoredFiles)}"];
        Assert.Equal(Payload.Hash(seed, size), Payload.Hash(File.ReadAllBytes(stored)));
        File.Delete(stored);
    }

    internal IFolderSource CreateSource()
    {
        var services = TestServices.Build(Variables);
        _owned.Add(services);
        return (IFolderSource)services.GetRequiredService<AllowList>().Sources[0].Reader;
    }

    internal SourceAddress At(string name) => SourceAddress.Parse(Prefix + name);

    /// <summary>Opens a file and reads its start. The result reads the rest, and gives the hash of it all.</summary>
    protected async Task<Func<Task<string>>> StartReadingAsync(string name, int count)
    {
        var stream = await CreateSource().OpenAsync(At(name), default);
        _owned.Add(stream);
        var start = new byte[count];
        await stream.ReadExactlyAsync(start);
        return async () =>
        {
            using var all = new MemoryStream();
            all.Write(start);
            await stream.CopyToAsync(all);
            return Convert.ToHexString(SHA256.HashData(all.ToArray()));
        };
    }
}

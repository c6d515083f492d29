using System.Text;
using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Tests.Architecture;

/// <summary>A whole kind of source, outside src/: <c>toy://box/NAME</c> holds the source's <c>Greeting</c> and the name.</summary>
internal sealed class ToySourceKind : ISourceKind
{
    public IReadOnlyList<string> Schemes => ["toy"];

    public IReadOnlyList<string> SettingNames => ["Greeting"];

    public SourceAddress ParseAddress(string scheme, string url) => RemoteAddress.Parse(scheme, url, defaultPort: 1);

    public SourceSettings ReadSettings(Section section, SourceSettings common) => new ToySettings(section, common);

    public ISource CreateSource(SourceSettings settings, IServiceProvider services) => ActivatorUtilities.CreateInstance<ToySource>(services, settings);

    private sealed record ToySettings : SourceSettings
    {
        [System.Diagnostics.CodeAnalysis.SetsRequiredMembers]
        public ToySettings(Section section, SourceSettings common)
            : base(common) => Greeting = section.Required("Greeting", text => text, "Give a word.");

        public string? Greeting { get; }
    }

    private sealed class ToySource(ToySettings settings, TimeProvider clock) : ISource
    {
        public ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken) =>
            new(new ToyStream(Encoding.UTF8.GetBytes($"{settings.Greeting}, {address.Path}"), address, settings, clock));

        public Task<Proof> CheckAsync(CancellationToken cancellationToken) => Task.FromResult(new Proof($"says {settings.Greeting}"));

        public void Dispose()
        {
        }
    }

    private sealed class ToyStream(byte[] bytes, SourceAddress address, ReadLimits limits, TimeProvider clock) : SourceStream(address, limits, clock)
    {
        protected override ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken)
        {
            var count = Math.Min(buffer.Length, bytes.Length - (int)BytesRead);
            bytes.AsMemory((int)BytesRead, count).CopyTo(buffer);
            return new(count);
        }

        protected override void Disconnect()
        {
        }
    }
}

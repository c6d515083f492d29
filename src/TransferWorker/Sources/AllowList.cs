using System.Runtime.CompilerServices;
using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Sources;

internal sealed record AllowedSource(SourceSettings Settings, ISource Reader, HostGates Gates);

/// <summary>The only way to a source: nothing is read unless a configured prefix allows it.</summary>
internal sealed class AllowList : IDisposable
{
    private readonly AllowedSource[] _sources;

    public AllowList(IEnumerable<SourceSettings> sources, Func<SourceSettings, AllowList, ISource> createReader, TimeProvider clock) =>
        _sources = [.. sources
            .OrderByDescending(source => source.Prefix.Precedence)
            .Select(source => new AllowedSource(source, createReader(source, this), new HostGates(source.MaxConcurrency, clock)))];

    public IReadOnlyList<AllowedSource> Sources => _sources;

    public AllowedSource Find(SourceAddress address)
    {
        foreach (var source in _sources)
        {
            if (source.Settings.Prefix.Allows(address))
            {
                return source;
            }
        }

        throw TransferException.Permanent(Stage.Source, Reason.NotAllowed, address.IsAmbiguous
            ? $"{address} is not allowed: servers differ on where its dot segments lead. Send the plain path."
            : $"{address} is not allowed. Add a Prefix that covers it under Sources.");
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<SourceStream> OpenAsync(SourceAddress address, long maxSize, CancellationToken cancellationToken)
    {
        var source = Find(address);
        var gate = source.Gates.For(address);
        await gate.EnterAsync(cancellationToken);
        SourceStream stream;
        try
        {
            stream = await source.Reader.OpenAsync(address, cancellationToken);
        }
        catch (Exception exception)
        {
            gate.Leave((exception as TransferException)?.Failure);
            throw;
        }

        stream.Admit(gate, maxSize);
        if (stream.ExpectedLength > maxSize)
        {
            stream.Dispose();
            throw TransferException.TooLarge(maxSize);
        }

        return stream;
    }

    public void Dispose()
    {
        foreach (var source in _sources)
        {
            source.Reader.Dispose();
        }
    }
}

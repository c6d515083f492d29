using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>One entry under <c>Sources</c> at run time. It holds its reader to the entry's <c>MaxConcurrency</c>.</summary>
internal sealed class AllowedSource(SourceSettings settings, ISource reader, TimeProvider clock) : IDisposable
{
    private readonly HostGates _gates = new(settings.MaxConcurrency, clock);

    public SourceSettings Settings => settings;

    public ISource Reader => reader;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<SourceStream> OpenAsync(SourceAddress address, long maxSize, CancellationToken cancellationToken)
    {
        var gate = _gates.GetOrAdd(address);
        await gate.EnterAsync(cancellationToken);
        SourceStream stream;
        try
        {
            stream = await reader.OpenAsync(address, cancellationToken);
        }
        catch (Exception exception)
        {
            gate.Release((exception as TransferException)?.Failure);
            throw;
        }

        stream.Attach(gate);
        stream.MaxSize = maxSize;
        if (stream.ExpectedLength > maxSize)
        {
            stream.Dispose();
            throw TransferException.TooLarge(maxSize);
        }

        return stream;
    }

    public void Dispose() => reader.Dispose();
}

using System.Runtime.CompilerServices;
using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Sources.Hosts;

namespace TransferWorker.Sources;

/// <summary>One entry under <c>Sources</c> at run time. Every read passes the gate of its host.</summary>
internal sealed class AllowedSource(SourceSettings settings, ISource reader, HostShares shares) : IDisposable
{
    private readonly HostGates _gates = new(settings.MaxConcurrency, shares);

    public SourceSettings Settings => settings;

    public ISource Reader => reader;

    /// <summary>The file's bytes count against <paramref name="buffers"/>, where its host is one party.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<SourceStream> OpenAsync(
        SourceAddress address, ITurn? turn, BufferShare buffers, CancellationToken cancellationToken)
    {
        var gate = _gates.GetOrAdd(address);
        var read = await gate.EnterAsync(turn, cancellationToken);
        SourceStream? stream = null;
        try
        {
            stream = await reader.OpenAsync(address, cancellationToken);
            stream.Attach(gate, read, address);
            stream.Owner = new BufferOwner(buffers, gate);
            return stream;
        }
        catch (TransferException exception)
        {
            throw new TransferException(gate.Judge(read, address, exception.Failure));
        }
        finally
        {
            gate.RecordAnswer(isOpen: stream is not null);
            if (stream is null)
            {
                gate.Release(read, address, wasServed: false);
            }
        }
    }

    public void Dispose() => reader.Dispose();
}

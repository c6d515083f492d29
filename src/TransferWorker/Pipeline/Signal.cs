using System.Threading.Channels;

namespace TransferWorker.Pipeline;

/// <summary>Wakes one waiting loop. Signals that arrive while it is busy count as one.</summary>
internal sealed class Signal
{
    private readonly Channel<bool> _channel =
        Channel.CreateBounded<bool>(new BoundedChannelOptions(1) { FullMode = BoundedChannelFullMode.DropWrite });

    public void Set() => _channel.Writer.TryWrite(true);

    public ValueTask<bool> WaitAsync() => _channel.Reader.ReadAsync();
}

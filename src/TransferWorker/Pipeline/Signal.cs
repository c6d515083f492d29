using System.Threading.Channels;

namespace TransferWorker.Pipeline;

/// <summary>Wakes one waiting loop. Signals that arrive while it is busy count as one.</summary>
internal sealed class Signal
{
    /// <summary>A timer counts whole milliseconds.</summary>
    public static readonly TimeSpan MinDelay = TimeSpan.FromMilliseconds(1);

    private readonly Channel<bool> _channel =
        Channel.CreateBounded<bool>(new BoundedChannelOptions(1) { FullMode = BoundedChannelFullMode.DropWrite });

    public void Set() => _channel.Writer.TryWrite(true);

    public ValueTask<bool> WaitAsync() => _channel.Reader.ReadAsync();

    /// <summary>Returns a timer, not yet started, that sets the signal.</summary>
    public ITimer CreateTimer(TimeProvider clock) =>
        clock.CreateTimer(static signal => ((Signal)signal!).Set(), this, Timeout.InfiniteTimeSpan, Timeout.InfiniteTimeSpan);
}

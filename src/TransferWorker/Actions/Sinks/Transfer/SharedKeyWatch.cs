using System.IO.Hashing;
using System.Runtime.InteropServices;
using Microsoft.Extensions.Logging;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Warns, once, when two sources of a route give one key. It remembers only recent keys, so it can miss a pair.</summary>
internal sealed class SharedKeyWatch(string route, ILogger log)
{
    private const int Slots = 1024;

    private readonly Lock _lock = new();
    private (ulong Key, ulong Source)[]? _recent;
    private bool _hasWarned;

    public void Record(ObjectTarget target, SourceAddress source)
    {
        if (_hasWarned)
        {
            return;
        }

        var keyHash = XxHash3.HashToUInt64(MemoryMarshal.AsBytes(target.Key.Span));
        var sourceHash = source.GetFingerprint();
        lock (_lock)
        {
            _recent ??= new (ulong, ulong)[Slots];
            ref var slot = ref _recent[keyHash % Slots];
            var isShared = slot.Key == keyHash && slot.Source != sourceHash;
            slot = (keyHash, sourceHash);
            if (!isShared || _hasWarned)
            {
                return;
            }

            _hasWarned = true;
        }

        log.KeyShared(route, source.ToString(), target.ShownKey);
    }
}

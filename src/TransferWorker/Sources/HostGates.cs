using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>A gate for each host of one source. Messages choose the hosts, so idle gates are dropped when there are many.</summary>
internal sealed class HostGates(int maxConcurrency, TimeProvider clock)
{
    private const int MostKept = 4096;

    private readonly Lock _lock = new();
    private readonly Dictionary<(string Host, int Port), HostGate> _gates = [];

    public HostGate GetOrAdd(SourceAddress address)
    {
        lock (_lock)
        {
            if (_gates.TryGetValue((address.Host, address.Port), out var gate))
            {
                return gate;
            }

            if (_gates.Count >= MostKept)
            {
                DropIdleGates();
            }

            return _gates[(address.Host, address.Port)] = new HostGate($"{address.Scheme}://{address.Host}", maxConcurrency, clock);
        }
    }

    private void DropIdleGates()
    {
        foreach (var (host, _) in _gates.Where(entry => entry.Value.IsIdle))
        {
            _gates.Remove(host);
        }
    }
}

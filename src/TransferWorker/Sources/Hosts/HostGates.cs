using TransferWorker.Model;

namespace TransferWorker.Sources.Hosts;

/// <summary>A gate for each host of one source. Messages choose the hosts, so idle gates are dropped when there are many.</summary>
internal sealed class HostGates(int maxConcurrency, HostShares shares)
{
    private const int MaxGates = 4096;

    private readonly Lock _lock = new();
    private readonly Dictionary<(string Host, int Port), HostGate> _gates = [];

    public HostGate GetOrAdd(SourceAddress address)
    {
        var key = (address.Host, address.Port);
        lock (_lock)
        {
            if (_gates.TryGetValue(key, out var gate))
            {
                return gate;
            }

            if (_gates.Count >= MaxGates)
            {
                DropIdleGates();
            }

            gate = new HostGate(address.Origin, maxConcurrency, shares);
            _gates[key] = gate;
            return gate;
        }
    }

    private void DropIdleGates()
    {
        foreach (var (key, gate) in _gates)
        {
            if (gate.IsIdle)
            {
                _gates.Remove(key);
            }
        }
    }
}

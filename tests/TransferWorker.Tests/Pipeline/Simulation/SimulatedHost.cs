using System.Net;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Hosts;
using TransferWorker.Sources.Http;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>A web server that all replicas share. Each reaches it through the real gate, which judges its statuses as the real ones.</summary>
internal sealed class SimulatedHost(string name, int? maxConcurrency, SimulatedTime time)
{
    private readonly Dictionary<string, Job> _files = [];
    private (long Number, int Requests) _window;

    /// <summary>What it answers to every request, while that is set.</summary>
    public int? Status { get; set; }

    /// <summary>It answers 429 to the requests beyond this many in ten seconds.</summary>
    public int RequestsPerWindow { get; set; } = int.MaxValue;

    public bool SendsRetryAfter { get; set; }

    /// <summary>What it asks for with any failure, whatever its window.</summary>
    public TimeSpan? RetryAfter { get; set; }

    /// <summary>Whether the source has credentials for it.</summary>
    public bool HasLogin { get; set; }

    public int Requests { get; private set; }

    public SourceAddress Publish(SimulatedRoute route, Job job, int index)
    {
        var path = $"{route.Name}/{job.Id}/{index}";
        _files[path] = job;
        return new SourceAddress("https", name, Port: 0, path) { Url = new Uri($"https://{name}/{path}") };
    }

    public AllowedSource Connect(ReplicaClock clock, int workers, HostShares shares)
    {
        var settings = new SourceSettings(name, Prefix: null!) { MaxConcurrency = maxConcurrency ?? workers, Timeout = TimeSpan.FromSeconds(30), MinSpeed = 0 };
        return new AllowedSource(settings, new Reader(this, settings, clock), shares);
    }

    private void Answer(SourceAddress address, HashSet<string> failing)
    {
        var job = _files[address.Path];
        var window = (long)time.Now.TotalSeconds / 10;
        _window = (window, window == _window.Number ? _window.Requests + 1 : 1);
        Requests++;
        job.Requests++;
        var status = _window.Requests > RequestsPerWindow ? 429 : Status ?? job.Status;
        if (status is null)
        {
            failing.Clear();
            return;
        }

        if (status >= 500 && job.Status is null)
        {
            failing.Add(address.Path);
        }

        job.Failures++;
        job.FailedAlone = failing.Count < 3;
        using var response = new HttpResponseMessage((HttpStatusCode)status);
        response.Headers.RetryAfter = SendsRetryAfter ? new(TimeSpan.FromSeconds(10 - ((long)time.Now.TotalSeconds % 10))) : RetryAfter is { } wait ? new(wait) : null;
        throw HttpFailures.ForStatus(response, address, HasLogin, time);
    }

    private sealed class Reader(SimulatedHost host, ReadLimits limits, ReplicaClock clock) : ISource
    {
        private readonly HashSet<string> _failing = [];

        public async ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken)
        {
            await clock.Sleep(0.02, cancellationToken);
            host.Answer(address, _failing);
            return new EmptyFile(address, limits, clock);
        }

        public Task<Proof> CheckAsync(CancellationToken cancellationToken) => throw new NotSupportedException();

        public void Dispose()
        {
        }
    }

    private sealed class EmptyFile(SourceAddress address, ReadLimits limits, TimeProvider clock) : SourceStream(address, limits, clock, watchesSpeed: false)
    {
        protected override ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken) => new(0);

        protected override void Disconnect()
        {
        }
    }
}

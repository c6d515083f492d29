using TransferWorker.Model;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>The state of one route's queue and destination, which all replicas share, and the faults they have.</summary>
internal sealed class SimulatedRoute(string name)
{
    public string Name => name;

    public bool IsFifo { get; init; }

    public bool HasDeadLetters { get; init; } = true;

    /// <summary>The <c>maxReceiveCount</c> of the queue's redrive policy, if it has one.</summary>
    public int? MaxReceives { get; init; }

    /// <summary>As without the right to read the queue's attributes.</summary>
    public bool HidesRedrivePolicy { get; init; }

    public DeliveryPolicy Policy { get; init; } = new();

    /// <summary>With limits, its messages go into batches, partitioned by their groups.</summary>
    public BatchLimits? Batch { get; init; }

    /// <summary>If there are any, this is only their queue. Each has a job of its own for every message.</summary>
    public SimulatedRoute[] Choices { get; init; } = [];

    public bool Announces { get; init; }

    public bool IsEventQueueDown { get; set; }

    public long BatchBudget { get; init; } = 32 << 20;

    /// <summary>The rows of each try to write a batch, and whether it was stored.</summary>
    public List<(List<Job> Rows, bool IsStored, TimeSpan At)> BatchWrites { get; } = [];

    /// <summary>What replicas outside the simulation hold.</summary>
    public long InFlightElsewhere { get; set; }

    /// <summary>How soon a long poll notices a message, in seconds.</summary>
    public double PollInterval { get; init; } = 1;

    public int VisibilityChanges { get; set; }

    /// <summary>Deletes and changes of visibility that are on their way to the queue.</summary>
    public int OpenCalls { get; set; }

    public int MaxOpenCalls { get; set; }

    /// <summary>The round trip of a call to the queue, in seconds.</summary>
    public double Latency { get; init; } = 0.01;

    /// <summary>The share of calls, and of entries in a batch, that go wrong in some way.</summary>
    public double QueueFaultRate { get; set; }

    public bool IsQueueDown { get; set; }

    /// <summary>Makes calls hang for good, as on a dead network mount.</summary>
    public bool IgnoresDeadlines { get; set; }

    public bool IsDeadLetterQueueDown { get; set; }

    public bool IsDestinationDown { get; set; }

    /// <summary>Whether the destination, when it is down, answers 403 to everything.</summary>
    public bool RefusesWhenDown { get; init; }

    /// <summary>Makes writes hang with their buffers, as when a store accepts connections and never answers.</summary>
    public bool IsDestinationSilent { get; set; }

    /// <summary>The share of writes that get SlowDown.</summary>
    public double SlowDownRate { get; set; }

    /// <summary>What a probe finds, where that differs from the truth.</summary>
    public bool? ProbeSucceeds { get; set; }

    public List<Job> Jobs { get; } = [];

    public LinkedList<Job> InQueue { get; } = [];

    /// <summary>Every write, in the order it landed.</summary>
    public List<Job> Writes { get; } = [];

    public int Calls { get; set; }

    public Job this[string id] => Jobs[int.Parse(id, System.Globalization.CultureInfo.InvariantCulture)];

    public Job Send(Job job)
    {
        job.Id = $"{Jobs.Count}";
        Jobs.Add(job);
        InQueue.AddLast(job);
        return job;
    }

    public void SendTo(ulong choices, Func<SimulatedRoute, Job> create)
    {
        Send(create(this)).Choices = choices;
        Array.ForEach(Choices, route => route.Send(create(route)));
    }

    /// <summary>What must be done before a message may be deleted.</summary>
    public IEnumerable<(SimulatedRoute Route, Job Job)> PartsOf(Job job) =>
        job.Choices == 0 ? [(this, job)] : Choices.Where((_, bit) => (job.Choices & (1UL << bit)) != 0).Select(route => (route, route[job.Id]));

    public List<Job> Send(int count, Func<int, Job> create) => [.. Enumerable.Range(0, count).Select(i => Send(create(i)))];
}

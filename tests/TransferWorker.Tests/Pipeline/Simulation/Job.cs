using TransferWorker.Model;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>A simulated message: what it asks for, and all that has happened to it.</summary>
internal sealed class Job
{
    public string Id { get; set; } = "";

    public string? Group { get; init; }

    public double Seconds { get; init; } = 0.01;

    public long Size { get; init; }

    public bool HasKnownLength { get; init; } = true;

    public int BodyLength { get; init; } = 1;

    /// <summary>How it fails, for its first <see cref="FailingRuns"/> runs.</summary>
    public FailureKind? Fails { get; init; }

    public int FailingRuns { get; init; } = int.MaxValue;

    /// <summary>With more than one it is a list, and <see cref="Fails"/> applies to the item in its middle.</summary>
    public int Items { get; init; } = 1;

    public int MaxConcurrency { get; init; } = int.MaxValue;

    /// <summary>If set, each item leaves a hold, and is stored this much later.</summary>
    public double? HoldSeconds { get; init; }

    /// <summary>On a shared queue, a bit for each route that it is for.</summary>
    public ulong Choices { get; set; }

    public HashSet<string> Events { get; } = [];

    public int FailingAfterSteps { get; init; }

    /// <summary>Where it reads from, if anywhere.</summary>
    public SimulatedHost? Host { get; init; }

    /// <summary>Whether it first reads a payload from its host, as an extended client's pointer does.</summary>
    public bool ReadsTwice { get; init; }

    /// <summary>The status that its host always gives for it.</summary>
    public int? Status { get; init; }

    /// <summary>Whether the destination refuses its key.</summary>
    public bool IsRefused { get; init; }

    /// <summary>The runs that failed at its host or its destination, or by <see cref="Fails"/>.</summary>
    public int Failures { get; set; }

    /// <summary>Whether, at its last failure at a host, the replica had seen too few other files fail to take that for an outage.</summary>
    public bool FailedAlone { get; set; }

    public int Requests { get; set; }

    public int AfterStepRuns { get; set; }

    /// <summary>The items that are on a worker.</summary>
    public int Running { get; set; }

    public int MaxRunning { get; set; }

    public HashSet<int> StoredItems { get; } = [];

    /// <summary>When its after-step first succeeded.</summary>
    public TimeSpan? FinishedAt { get; set; }

    public List<TimeSpan> StartedAt { get; } = [];

    public int Runs => StartedAt.Count;

    public List<TimeSpan> ReceivedAt { get; } = [];

    public TimeSpan HiddenUntil { get; set; }

    public TimeSpan? StoredAt { get; set; }

    public string? DeadLetterReason { get; set; }

    /// <summary>Whether the queue itself moved it away, for its receive count.</summary>
    public bool WasRedriven { get; set; }

    public bool IsDeleted { get; set; }

    public string Receipt => $"{Id}#{ReceivedAt.Count}";
}

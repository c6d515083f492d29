using Storage.Core.Keys;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Stores;

namespace TransferWorker.Actions;

/// <summary>A value of a route's <c>Action</c>: the settings that it reads, and the sink that they describe.</summary>
internal interface IActionKind
{
    string Name { get; }

    /// <summary>Whether its items are the files that a message names, rather than the message itself.</summary>
    bool ReadsFiles { get; }

    /// <summary>Whether it stores anything, so that <c>ForEach</c> and <c>Notify</c> have a meaning.</summary>
    bool StoresItems => true;

    /// <summary>Null if a setting that it needs is missing or wrong, which it has then reported.</summary>
    OutputSettings? ReadOutput(Section section, QueueLocation? queue, IReadOnlyList<IStoreKind> stores);

    /// <summary>The route has what <see cref="ReadOutput"/> returned. It must touch no network or disk yet.</summary>
    RouteOutput CreateOutput(RouteSettings route, IServiceProvider services);
}

/// <summary>Where a route's action writes, and how. Each action reads its own kind.</summary>
internal abstract record OutputSettings
{
    /// <summary>The destination, as <c>check</c> names it.</summary>
    public abstract string Description { get; }

    /// <summary>What it shows when the sink's probe succeeds.</summary>
    public virtual Proof ProofOfProbe => new($"{Description} takes writes");

    /// <summary>All that it renders for an item.</summary>
    public virtual IEnumerable<TextTemplate> Templates => [];

    /// <summary>Those of them that name its objects.</summary>
    public virtual IEnumerable<KeyTemplate> Keys => [];

    /// <summary>How long it may keep a message in an open batch.</summary>
    public virtual TimeSpan BatchAge => TimeSpan.Zero;

    /// <summary>What is allowed, but may not be what was meant.</summary>
    public virtual string? Warning => null;
}

/// <param name="Sink">Disposed with the routes, if it is disposable.</param>
/// <param name="Area">Null unless it writes where a source could read.</param>
internal sealed record RouteOutput(ISink Sink, OutputArea? Area = null);

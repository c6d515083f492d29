using System.Diagnostics.CodeAnalysis;

namespace Storage.Core.Buffers;

/// <summary>Whom a chain's blocks count against. The default is no one in particular.</summary>
[Experimental(Experiments.DiagnosticId)]
[SuppressMessage("Performance", "CA1815", Justification = "Owners are never compared.")]
public readonly struct BufferOwner
{
    /// <summary>Names an owner.</summary>
    /// <param name="share">Its share of the pool.</param>
    /// <param name="party">Tells those apart who use one share, such as hosts or clients. It is compared by reference.</param>
    public BufferOwner(BufferShare share, object party)
    {
        Share = share;
        Party = party;
    }

    /// <summary>Its share of the pool.</summary>
    public BufferShare? Share { get; }

    internal object? Party { get; }
}

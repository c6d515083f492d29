using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Model;
using TransferWorker.Stores;

namespace TransferWorker.Actions;

/// <summary>The part of a store that a route writes to. The route must not read from there, or it would feed itself.</summary>
/// <param name="destination">Where the store is.</param>
/// <param name="store">The store.</param>
/// <param name="keyStarts">The start of each kind of key, as far as no message can change it.</param>
internal sealed class OutputArea(Destination destination, IObjectStore store, string[] keyStarts)
{
    public static bool Overlap(string start, string other) =>
        start.StartsWith(other, StringComparison.Ordinal) || other.StartsWith(start, StringComparison.Ordinal);

    /// <inheritdoc cref="IObjectStore.SharesServiceWith"/>
    public bool SharesServiceWith(SourceAddress source) => store.SharesServiceWith(source);

    /// <summary>An event for an object where the route writes may be the route's own doing, and acting on it would never end.</summary>
    public void RefuseEvent(string? bucket, string? key)
    {
        foreach (var start in keyStarts)
        {
            var ownPath = destination.GetSourcePath(start, SourceAddress.S3Scheme, bucket);
            if (ownPath is not null && key is not null && key.StartsWith(ownPath, StringComparison.Ordinal))
            {
                throw Loop(
                    $"The event is for an object under {destination.Locate(start)}, where this route writes, so the route would feed itself. "
                    + "Give Destination a prefix that the bucket's notifications do not cover, or start each Key with such a folder.");
            }
        }
    }

    /// <summary>A listing of such a folder could meet the route's own output, and never end.</summary>
    public void RefuseFolder(SourceAddress folder)
    {
        foreach (var start in keyStarts)
        {
            var ownPath = destination.GetSourcePath(start, folder.Scheme, folder.Host);
            if (ownPath is not null && Overlap(ownPath, folder.Path))
            {
                throw Loop($"{folder} overlaps {destination.Locate(start)}, where this route writes. Keep the two apart.");
            }
        }
    }

    /// <summary>Writing an object over its own source would lose the source's bytes, or at least its metadata.</summary>
    public void RefuseOverwrite(SourceAddress source, ObjectTarget target)
    {
        var key = target.Key.Span;
        if (target.Options.IfNotExists || !source.Path.AsSpan().EndsWith(key))
        {
            return;
        }

        var root = destination.GetSourcePath("", source.Scheme, source.Host);
        if (root is not null && source.Path.AsSpan(..^key.Length).SequenceEqual(root))
        {
            throw Loop($"{source} is the very place that this route would write it to. Give the route another Destination or Key.");
        }
    }

    private static TransferException Loop(string detail) => TransferException.Permanent(Stage.Message, Reason.Loop, detail);
}

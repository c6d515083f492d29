using Storage.Common;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>The objects that one file becomes: the original, and then its renditions. Disposing it returns it to its pool.</summary>
internal sealed class FilePlan(int objects, ObjectPool<FilePlan> pool) : IDisposable
{
    public ObjectTarget[] Targets { get; } = [.. Enumerable.Range(0, objects).Select(_ => new ObjectTarget())];

    public ObjectTarget Original => Targets[0];

    /// <summary>Space for the first bytes of the file, which tell its type.</summary>
    public byte[] Head => field ??= new byte[ImageTypes.HeadLength];

    /// <summary>Space for the bytes that are inspected. They are still in use while <see cref="Head"/> is read.</summary>
    public byte[] InspectedHead => field ??= new byte[ContentInspector.HeadLength];

    public bool IsComplete => Array.TrueForAll(Targets, static target => target.Result is not null);

    public Completion Total
    {
        get
        {
            var total = Completion.Ignored;
            foreach (var target in Targets)
            {
                total = total.Add(target.Result ?? Completion.Ignored);
            }

            return total;
        }
    }

    public void ListObjectsIn(Receipt receipt)
    {
        foreach (var target in Targets)
        {
            if (receipt.Objects is not null && target.Result is { } result)
            {
                receipt.AddObject(new WrittenObject(target.Key.ToString(), result) { Sha256 = target.Sha256 });
            }
        }
    }

    public Failure HideKeysIn(Failure failure)
    {
        var detail = failure.Detail;
        foreach (var target in Targets)
        {
            detail = detail.Replace(target.Key.ToString(), target.ShownKey, StringComparison.Ordinal);
        }

        return failure with { Detail = detail };
    }

    public void Dispose() => pool.Return(this);
}

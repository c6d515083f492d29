using Storage.Common;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Actions.Transfer;

/// <summary>The objects that one file becomes: the original, and then its renditions. Disposing it returns it to its pool.</summary>
internal sealed class FilePlan(int objects, ObjectPool<FilePlan> pool) : IDisposable
{
    public ObjectTarget[] Targets { get; } = [.. Enumerable.Range(0, objects).Select(_ => new ObjectTarget())];

    public ObjectTarget Original => Targets[0];

    /// <summary>Space for the first bytes of the file, which tell its type.</summary>
    public byte[] Head => field ??= new byte[ImageTypes.HeadLength];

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

    public void Dispose() => pool.Return(this);
}

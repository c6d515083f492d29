using System.Buffers;

namespace TransferWorker.Model;

/// <summary>
/// Contiguous space for a message or a row. It keeps an array of a usual size between uses, and gives back a large one.
/// </summary>
internal sealed class ReusableBuffer
{
    private const int MaxKeptSize = 16 * 1024;

    private byte[] _array = [];

    /// <summary>Discards the content.</summary>
    public Memory<byte> Reserve(int size)
    {
        if (_array.Length < size)
        {
            ArrayPool<byte>.Shared.Return(_array);
            _array = ArrayPool<byte>.Shared.Rent(size);
        }

        return _array.AsMemory(0, size);
    }

    public void Trim()
    {
        if (_array.Length > MaxKeptSize)
        {
            Release();
        }
    }

    public void Release()
    {
        ArrayPool<byte>.Shared.Return(_array);
        _array = [];
    }
}

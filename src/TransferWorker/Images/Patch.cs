namespace TransferWorker.Images;

/// <summary>A run of an original's bytes that the decoder is to read as another value. The original itself is not changed.</summary>
internal readonly record struct Patch(long Offset, long Length, byte Value)
{
    /// <summary>Applies whatever part of it falls within bytes that were read from <paramref name="position"/>.</summary>
    public void Apply(Span<byte> bytes, long position)
    {
        var start = Math.Max(Offset - position, 0);
        var end = Math.Min(Offset + Length - position, bytes.Length);
        if (start < end)
        {
            bytes[(int)start..(int)end].Fill(Value);
        }
    }
}

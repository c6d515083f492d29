namespace Benchmarks.Contenders.Data;

/// <summary>Files of any length, cut from one ring of random bytes, so that making and checking them costs next to nothing.</summary>
public static class Noise
{
    // A prime, so that no two parts or blocks of a file are alike.
    private const int Period = 1_000_003;

    private static readonly byte[] RingTwice = CreateRing();

    public static string Name(int seed) => $"{seed}.bin";

    /// <summary>A file's bytes from a position on: as many as asked for, up to about a megabyte.</summary>
    public static ArraySegment<byte> Slice(int seed, long position, long count) => new(RingTwice, (int)(((seed * 7919L) + position) % Period), (int)Math.Min(count, Period));

    public static MemoryStream Open(int seed, int length)
    {
        var bytes = Slice(seed, 0, length);
        return new MemoryStream(bytes.Array!, bytes.Offset, bytes.Count, writable: false);
    }

    public static IEnumerable<ArraySegment<byte>> Slices(int seed, long from, long to)
    {
        for (; from < to; from += Period)
        {
            yield return Slice(seed, from, to - from);
        }
    }

    public static void WriteFile(string path, int seed, long length)
    {
        using var file = File.Create(path);
        foreach (var slice in Slices(seed, 0, length))
        {
            file.Write(slice);
        }
    }

    /// <summary>Reads a stream to its end, and throws unless it is exactly that file.</summary>
    public static async Task CheckAsync(Stream stream, int seed, long length, Memory<byte> buffer)
    {
        long position = 0;
        for (int read; (read = await stream.ReadAsync(buffer)) > 0; position += read)
        {
            if (!buffer.Span[..read].SequenceEqual(Slice(seed, position, read)))
            {
                throw new InvalidDataException($"{Name(seed)} differs from its source after byte {position}.");
            }
        }

        if (position != length)
        {
            throw new InvalidDataException($"{Name(seed)} has {position} bytes, and its source {length}.");
        }
    }

    private static byte[] CreateRing()
    {
        var ring = new byte[2 * Period];
        new Random(1).NextBytes(ring.AsSpan(0, Period));
        ring.AsSpan(0, Period).CopyTo(ring.AsSpan(Period));
        return ring;
    }
}

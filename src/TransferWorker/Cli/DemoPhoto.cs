using System.Buffers.Binary;
using System.IO.Compression;
using System.IO.Hashing;

namespace TransferWorker.Cli;

/// <summary>Paints a sunset over hills as a PNG, a row at a time, so that it adds nothing to the demo's peak memory.</summary>
internal static class DemoPhoto
{
    private const int Width = 1600;
    private const int Height = 1200;

    public static void Write(string path)
    {
        const byte Depth = 8, Rgb = 2;
        byte[] header = [.. BigEndian(Width), .. BigEndian(Height), Depth, Rgb, 0, 0, 0];
        using var file = File.Create(path);
        file.Write([0x89, .. "PNG\r\n\x1A\n"u8]);
        WriteChunk(file, [.. "IHDR"u8, .. header]);
        WriteChunk(file, [.. "IDAT"u8, .. CompressedRows()]);
        WriteChunk(file, "IEND"u8);
    }

    private static byte[] CompressedRows()
    {
        var compressed = new MemoryStream();
        using (var zlib = new ZLibStream(compressed, CompressionLevel.Optimal))
        {
            // A row's first byte says that it is not filtered.
            var row = new byte[1 + (3 * Width)];
            for (var y = 0; y < Height; y++)
            {
                for (var x = 0; x < Width; x++)
                {
                    (row[1 + (3 * x)], row[2 + (3 * x)], row[3 + (3 * x)]) = ColourAt((double)x / Height, (double)y / Height);
                }

                zlib.Write(row);
            }
        }

        return compressed.ToArray();
    }

    private static (byte Red, byte Green, byte Blue) ColourAt(double x, double y) =>
        y > 0.80 + (0.05 * Math.Sin((4 * x) + 1)) ? Mix((40, 80, 60), (10, 30, 25), y)
        : y > 0.64 + (0.06 * Math.Sin((6 * x) - 1)) ? Mix((130, 110, 150), (40, 60, 90), y)
        : double.Hypot(x - 0.9, y - 0.5) < 0.1 ? Mix((255, 255, 230), (255, 220, 130), y)
        : Mix((50, 90, 180), (255, 170, 100), y / 0.7);

    private static (byte, byte, byte) Mix((int Red, int Green, int Blue) from, (int Red, int Green, int Blue) to, double share) =>
        ((byte)double.Lerp(from.Red, to.Red, share), (byte)double.Lerp(from.Green, to.Green, share), (byte)double.Lerp(from.Blue, to.Blue, share));

    private static void WriteChunk(Stream file, ReadOnlySpan<byte> nameAndData)
    {
        file.Write(BigEndian((uint)nameAndData.Length - 4));
        file.Write(nameAndData);
        file.Write(BigEndian(Crc32.HashToUInt32(nameAndData)));
    }

    private static byte[] BigEndian(uint number)
    {
        var bytes = new byte[4];
        BinaryPrimitives.WriteUInt32BigEndian(bytes, number);
        return bytes;
    }
}

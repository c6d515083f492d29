using System.IO.Compression;
using ZstdSharp;

namespace TransferWorker.Platform;

internal enum Codec
{
    None,
    Gzip,
    Zstd,
}

/// <summary>The compressions that a file's or an object's name can choose.</summary>
internal static class Codecs
{
    // Bytes that do not compress grow by less than this share, and a header.
    private const int GrowthDivisor = 128;
    private const int HeaderRoom = 1024;

    public static Codec OfName(string name) => Path.GetExtension(name).ToUpperInvariant() switch
    {
        ".GZ" => Codec.Gzip,
        ".ZST" => Codec.Zstd,
        _ => Codec.None,
    };

    public static string GetContentType(Codec codec) => codec switch
    {
        Codec.Gzip => "application/gzip",
        Codec.Zstd => "application/zstd",
        _ => "application/x-ndjson",
    };

    public static long GetLargestOutput(long input) => input + (input / GrowthDivisor) + HeaderRoom;

    public static long GetLargestInput(long output) => (output - HeaderRoom) / (GrowthDivisor + 1) * GrowthDivisor;

    /// <summary>Null if the bytes need no decoding. The source stays open.</summary>
    public static Stream? OpenDecoder(Codec codec, Stream source) => codec switch
    {
        Codec.Gzip => new GZipStream(source, CompressionMode.Decompress, leaveOpen: true),
        Codec.Zstd => new DecompressionStream(source, leaveOpen: true),
        _ => null,
    };
}

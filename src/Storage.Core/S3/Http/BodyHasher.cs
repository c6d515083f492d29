using System.Buffers;
using System.Buffers.Binary;
using System.IO.Hashing;
using System.Security.Cryptography;

namespace Storage.Core.S3.Http;

/// <summary>Computes a body's checksums in the forms S3's headers take, reusing its hash state.</summary>
internal sealed class BodyHasher : IDisposable
{
    private readonly Crc32 _crc32 = new();
    private IncrementalHash? _sha256;
    private IncrementalHash? _md5;

    public static string FormatCrc32(uint crc)
    {
        Span<byte> bytes = stackalloc byte[sizeof(uint)];
        BinaryPrimitives.WriteUInt32BigEndian(bytes, crc);
        return Convert.ToBase64String(bytes);
    }

    public uint Crc32Of(in ReadOnlySequence<byte> body)
    {
        _crc32.Reset();
        foreach (var segment in body)
        {
            _crc32.Append(segment.Span);
        }

        return _crc32.GetCurrentHashAsUInt32();
    }

    public string Sha256Of(in ReadOnlySequence<byte> body) =>
        Convert.ToHexStringLower(Hash(_sha256 ??= IncrementalHash.CreateHash(HashAlgorithmName.SHA256), body, stackalloc byte[SHA256.HashSizeInBytes]));

    public string Md5Of(in ReadOnlySequence<byte> body) =>
        Convert.ToBase64String(Hash(_md5 ??= IncrementalHash.CreateHash(HashAlgorithmName.MD5), body, stackalloc byte[MD5.HashSizeInBytes]));

    public void Dispose()
    {
        _sha256?.Dispose();
        _md5?.Dispose();
    }

    private static Span<byte> Hash(IncrementalHash hash, scoped in ReadOnlySequence<byte> body, Span<byte> destination)
    {
        foreach (var segment in body)
        {
            hash.AppendData(segment.Span);
        }

        hash.GetHashAndReset(destination);
        return destination;
    }
}

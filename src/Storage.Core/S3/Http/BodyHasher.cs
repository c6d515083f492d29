using System.Buffers.Binary;
using System.IO.Hashing;
using System.Security.Cryptography;

namespace Storage.Core.S3.Http;

[Flags]
internal enum Hashes
{
    Crc32 = 1,
    Sha256 = 2,
    Md5 = 4,
}

/// <summary>Computes a body's checksums in one pass, in the forms S3's headers take, reusing its hash state.</summary>
internal sealed class BodyHasher : IDisposable
{
    private readonly Crc32 _crc32 = new();
    private IncrementalHash? _sha256;
    private IncrementalHash? _md5;
    private Hashes _unfinished;

    public static string FormatCrc32(uint crc)
    {
        Span<byte> bytes = stackalloc byte[sizeof(uint)];
        BinaryPrimitives.WriteUInt32BigEndian(bytes, crc);
        return Convert.ToBase64String(bytes);
    }

    public void Start(Hashes hashes)
    {
        // A body that failed to be read leaves its start in the hashes.
        if (_unfinished != 0)
        {
            Dispose();
        }

        _unfinished = hashes;
        _crc32.Reset();
    }

    public void Append(ReadOnlySpan<byte> bytes)
    {
        if ((_unfinished & Hashes.Crc32) != 0)
        {
            _crc32.Append(bytes);
        }

        if ((_unfinished & Hashes.Sha256) != 0)
        {
            Sha256.AppendData(bytes);
        }

        if ((_unfinished & Hashes.Md5) != 0)
        {
            Md5.AppendData(bytes);
        }
    }

    public uint? FinishCrc32() => Finish(Hashes.Crc32) ? _crc32.GetCurrentHashAsUInt32() : null;

    public string? FinishSha256() => Finish(Hashes.Sha256) ? Convert.ToHexStringLower(Digest(Sha256, stackalloc byte[SHA256.HashSizeInBytes])) : null;

    public string? FinishMd5() => Finish(Hashes.Md5) ? Convert.ToBase64String(Digest(Md5, stackalloc byte[MD5.HashSizeInBytes])) : null;

    public void Dispose()
    {
        _sha256?.Dispose();
        _md5?.Dispose();
        (_sha256, _md5) = (null, null);
    }

    private IncrementalHash Sha256 => _sha256 ??= IncrementalHash.CreateHash(HashAlgorithmName.SHA256);

    private IncrementalHash Md5 => _md5 ??= IncrementalHash.CreateHash(HashAlgorithmName.MD5);

    private static Span<byte> Digest(IncrementalHash hash, Span<byte> destination) => destination[..hash.GetHashAndReset(destination)];

    private bool Finish(Hashes hash)
    {
        var wasStarted = (_unfinished & hash) != 0;
        _unfinished &= ~hash;
        return wasStarted;
    }
}

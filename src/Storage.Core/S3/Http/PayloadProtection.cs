using System.Buffers;
using Storage.Core.S3.Signing;

namespace Storage.Core.S3.Http;

/// <summary>Gives a request its body, with the checksum that lets the store verify it.</summary>
internal sealed class PayloadProtection
{
    private readonly Hashes _hashes;

    public PayloadProtection(S3ClientOptions options)
    {
        var isTls = options.Endpoint?.Scheme != Uri.UriSchemeHttp;
        var checksum = options.Checksum switch
        {
            ChecksumMode.Auto when !KnownStores.FeaturesOf(options.Endpoint).HasFlag(StoreFeatures.Crc32) => Hashes.Md5,
            ChecksumMode.Auto => isTls ? Hashes.Crc32 : Hashes.Sha256,
            ChecksumMode.Crc32 => Hashes.Crc32,
            ChecksumMode.Md5 => Hashes.Md5,
            _ => Hashes.Sha256,
        };

        // Without TLS, only a signed hash keeps the body from being changed on the way.
        _hashes = isTls ? checksum : checksum | Hashes.Sha256;
    }

    public bool UsesCrc32 => (_hashes & Hashes.Crc32) != 0;

    public static void AttachXml(S3Request request, ReadOnlyMemory<byte> xml, Hashes hashes = Hashes.Sha256)
    {
        Attach(request, new ReadOnlySequence<byte>(xml), hashes);
        request.Headers.Add("content-type", "application/xml");
    }

    /// <summary>Attaches an object's or a part's bytes, and returns their CRC32 if that is the checksum in use.</summary>
    public uint AttachPayload(S3Request request, in ReadOnlySequence<byte> body)
    {
        request.ExpectsETag = true;
        return Attach(request, body, _hashes);
    }

    public uint AttachPayload(S3Request request, FileRange body)
    {
        request.File = body;
        request.ExpectsETag = true;
        request.Hasher.Start(_hashes);
        body.AppendTo(request.Hasher);
        return AddChecksums(request);
    }

    private static uint Attach(S3Request request, in ReadOnlySequence<byte> body, Hashes hashes)
    {
        request.Body = body;
        request.Hasher.Start(hashes);
        foreach (var segment in body)
        {
            request.Hasher.Append(segment.Span);
        }

        return AddChecksums(request);
    }

    private static uint AddChecksums(S3Request request)
    {
        var crc32 = request.Hasher.FinishCrc32();
        request.PayloadHash = request.Hasher.FinishSha256() ?? SigV4Signer.UnsignedPayload;
        request.Headers.Add("content-md5", request.Hasher.FinishMd5());
        request.Crc32 = crc32 is null ? null : BodyHasher.FormatCrc32(crc32.Value);
        request.Headers.Add("x-amz-checksum-crc32", request.Crc32);
        return crc32 ?? 0;
    }
}

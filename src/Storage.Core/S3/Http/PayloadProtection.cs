using System.Buffers;
using Storage.Core.S3.Signing;

namespace Storage.Core.S3.Http;

/// <summary>Gives a request its body, with the checksum that lets the store verify it.</summary>
internal sealed class PayloadProtection
{
    private readonly ChecksumMode _mode;
    private readonly bool _signsPayload;

    public PayloadProtection(S3ClientOptions options)
    {
        var isTls = options.Endpoint?.Scheme != Uri.UriSchemeHttp;
        _mode = options.Checksum != ChecksumMode.Auto ? options.Checksum : isTls ? ChecksumMode.Crc32 : ChecksumMode.Sha256;
        _signsPayload = !isTls || _mode == ChecksumMode.Sha256;
    }

    public bool UsesCrc32 => _mode == ChecksumMode.Crc32;

    public static void AttachXml(S3Request request, ReadOnlyMemory<byte> xml)
    {
        request.Body = new ReadOnlySequence<byte>(xml);
        request.PayloadHash = request.Hasher.Sha256Of(request.Body);
        request.Headers.Add("content-type", "application/xml");
    }

    /// <summary>Attaches an object's or a part's bytes, and returns their CRC32 if that is the checksum in use.</summary>
    public uint AttachPayload(S3Request request, in ReadOnlySequence<byte> body)
    {
        request.Body = body;
        request.ExpectsETag = true;
        request.PayloadHash = _signsPayload ? request.Hasher.Sha256Of(body) : SigV4Signer.UnsignedPayload;
        if (_mode == ChecksumMode.Md5)
        {
            request.Headers.Add("content-md5", request.Hasher.Md5Of(body));
        }

        if (!UsesCrc32)
        {
            return 0;
        }

        var crc = request.Hasher.Crc32Of(body);
        request.Headers.Add("x-amz-checksum-crc32", request.Crc32 = BodyHasher.FormatCrc32(crc));
        return crc;
    }
}

using System.Buffers.Binary;
using System.Security.Cryptography;
using SMBLibrary.SMB2;

namespace TransferWorker.Sources.Smb;

/// <summary>Numbered as in the negotiation.</summary>
internal enum SigningAlgorithm
{
    HmacSha256,
    AesCmac,
    AesGmac,
}

/// <summary>Signs or verifies the messages of one direction ([MS-SMB2] 3.1.4.1).</summary>
internal sealed class SmbSigner(SigningAlgorithm algorithm, byte[] key) : IDisposable
{
    private const int SignatureSize = 16;

    private readonly IncrementalHash? _hmac =
        algorithm == SigningAlgorithm.HmacSha256 ? IncrementalHash.CreateHMAC(HashAlgorithmName.SHA256, key) : null;

    private readonly AesCmac? _cmac = algorithm == SigningAlgorithm.AesCmac ? new(key) : null;
    private readonly AesGcm? _gmac = algorithm == SigningAlgorithm.AesGmac ? new(key, SignatureSize) : null;

    public void Sign(Span<byte> message)
    {
        ref var header = ref SmbHeader.Of(message);
        header.Flags |= SMB2PacketHeaderFlags.Signed;
        SmbHeader.SignatureOf(message).Clear();
        Span<byte> tag = stackalloc byte[HMACSHA256.HashSizeInBytes];
        if (_gmac is not null)
        {
            Span<byte> nonce = stackalloc byte[12];
            BinaryPrimitives.WriteInt64LittleEndian(nonce, header.MessageId);
            BinaryPrimitives.WriteUInt32LittleEndian(nonce[8..], (uint)(header.Flags & SMB2PacketHeaderFlags.ServerToRedir));
            _gmac.Encrypt(nonce, [], [], tag[..SignatureSize], message);
        }
        else if (_cmac is not null)
        {
            _cmac.Compute(message, tag);
        }
        else
        {
            _hmac!.AppendData(message);
            _hmac.GetHashAndReset(tag);
        }

        tag[..SignatureSize].CopyTo(SmbHeader.SignatureOf(message));
    }

    /// <summary>Signs the message anew, in place, and compares that with the signature it had.</summary>
    public bool Verify(Span<byte> message)
    {
        Span<byte> claimed = stackalloc byte[SignatureSize];
        SmbHeader.SignatureOf(message).CopyTo(claimed);
        Sign(message);
        return CryptographicOperations.FixedTimeEquals(claimed, SmbHeader.SignatureOf(message));
    }

    public void Dispose()
    {
        _hmac?.Dispose();
        _cmac?.Dispose();
        _gmac?.Dispose();
    }
}

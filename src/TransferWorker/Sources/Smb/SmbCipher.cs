using System.Buffers.Binary;
using System.Security.Cryptography;
using SMBLibrary.SMB2;

namespace TransferWorker.Sources.Smb;

/// <summary>Encrypts or decrypts the messages of one direction, in place, each behind its transform header ([MS-SMB2] 2.2.41).</summary>
internal sealed class SmbCipher(CipherAlgorithm algorithm, byte[] key) : IDisposable
{
    public const int HeaderSize = 52;
    public const uint Magic = 0x424D53FD;

    private static readonly Range Tag = 4..20;
    private static readonly Range Authenticated = 20..HeaderSize;
    private static readonly Range GcmNonce = 20..32;
    private static readonly Range CcmNonce = 20..31;

    private readonly AesGcm? _gcm = algorithm is CipherAlgorithm.Aes128Gcm or CipherAlgorithm.Aes256Gcm ? new(key, 16) : null;
    private readonly AesCcm? _ccm = algorithm is CipherAlgorithm.Aes128Ccm or CipherAlgorithm.Aes256Ccm ? new(key) : null;
    private long _nonce;

    public void Encrypt(Span<byte> frame, ulong sessionId)
    {
        const ushort IsEncrypted = 1;
        _nonce++;

        var message = frame[HeaderSize..];
        frame[..HeaderSize].Clear();
        BinaryPrimitives.WriteUInt32LittleEndian(frame, Magic);
        BinaryPrimitives.WriteInt64LittleEndian(frame[GcmNonce], _nonce);
        BinaryPrimitives.WriteInt32LittleEndian(frame[36..], message.Length);
        BinaryPrimitives.WriteUInt16LittleEndian(frame[42..], IsEncrypted);
        BinaryPrimitives.WriteUInt64LittleEndian(frame[44..], sessionId);
        _gcm?.Encrypt(frame[GcmNonce], message, message, frame[Tag], frame[Authenticated]);
        _ccm?.Encrypt(frame[CcmNonce], message, message, frame[Tag], frame[Authenticated]);
    }

    /// <exception cref="CryptographicException">It was altered on its way.</exception>
    public Span<byte> Decrypt(Span<byte> frame)
    {
        var message = frame[HeaderSize..];
        _gcm?.Decrypt(frame[GcmNonce], message, frame[Tag], message, frame[Authenticated]);
        _ccm?.Decrypt(frame[CcmNonce], message, frame[Tag], message, frame[Authenticated]);
        return message;
    }

    public void Dispose()
    {
        _gcm?.Dispose();
        _ccm?.Dispose();
    }
}

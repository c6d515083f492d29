using System.Buffers.Binary;
using System.Security.Cryptography;
using SMBLibrary.SMB2;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>What a client and a server have agreed on, and the keys that follow from it ([MS-SMB2] 3.2.5.3).</summary>
/// <param name="Dialect">The protocol's version.</param>
/// <param name="Signing">How messages are signed.</param>
/// <param name="Cipher">Null if the server cannot encrypt.</param>
internal sealed record SmbNegotiation(SMB2Dialect Dialect, SigningAlgorithm Signing, CipherAlgorithm? Cipher)
{
    private static readonly SMB2Dialect[] Dialects =
        [SMB2Dialect.SMB202, SMB2Dialect.SMB210, SMB2Dialect.SMB300, SMB2Dialect.SMB302, SMB2Dialect.SMB311];

    // Fastest first.
    private static readonly CipherAlgorithm[] Ciphers =
        [CipherAlgorithm.Aes128Gcm, CipherAlgorithm.Aes256Gcm, CipherAlgorithm.Aes128Ccm, CipherAlgorithm.Aes256Ccm];

    public string Version => Dialect switch
    {
        SMB2Dialect.SMB202 => "2.0.2",
        SMB2Dialect.SMB210 => "2.1",
        SMB2Dialect.SMB300 => "3.0",
        SMB2Dialect.SMB302 => "3.0.2",
        _ => "3.1.1",
    };

    public static NegotiateRequest Offer(SecurityMode securityMode) => new()
    {
        SecurityMode = securityMode,
        Capabilities = Capabilities.Encryption,
        ClientGuid = Guid.NewGuid(),
        Dialects = [.. Dialects],
        NegotiateContextList =
        [
            new PreAuthIntegrityCapabilities
            {
                HashAlgorithms = [SMBLibrary.SMB2.HashAlgorithm.SHA512],
                Salt = RandomNumberGenerator.GetBytes(32),
            },
            new EncryptionCapabilities { Ciphers = [.. Ciphers] },

            // A count and two algorithms, as 16-bit numbers.
            new SigningCapabilities { Data = [2, 0, (byte)SigningAlgorithm.AesGmac, 0, (byte)SigningAlgorithm.AesCmac, 0] },
        ],
    };

    public static SmbNegotiation From(NegotiateResponse answer)
    {
        var negotiation = Parse(answer);
        var wasOffered = Dialects.Contains(negotiation.Dialect)
            && Enum.IsDefined(negotiation.Signing)
            && (negotiation.Cipher is null || Ciphers.Contains(negotiation.Cipher.Value));
        if (!wasOffered)
        {
            throw RemoteFailures.Malformed();
        }

        return negotiation;
    }

    public SmbSigner CreateSigner(byte[] sessionKey, byte[] loginHash)
    {
        var key = Dialect switch
        {
            < SMB2Dialect.SMB300 => sessionKey,
            < SMB2Dialect.SMB311 => DeriveKey(sessionKey, "SMB2AESCMAC\0"u8, "SmbSign\0"u8, length: 16),
            _ => DeriveKey(sessionKey, "SMBSigningKey\0"u8, loginHash, length: 16),
        };
        return new SmbSigner(Signing, key);
    }

    public SmbCipher CreateCipher(byte[] sessionKey, byte[] loginHash, bool toServer)
    {
        var algorithm = Cipher!.Value;
        if (Dialect < SMB2Dialect.SMB311)
        {
            var context = toServer ? "ServerIn \0"u8 : "ServerOut\0"u8;
            return new SmbCipher(algorithm, DeriveKey(sessionKey, "SMB2AESCCM\0"u8, context, length: 16));
        }

        var label = toServer ? "SMBC2SCipherKey\0"u8 : "SMBS2CCipherKey\0"u8;
        var keyLength = algorithm is CipherAlgorithm.Aes256Ccm or CipherAlgorithm.Aes256Gcm ? 32 : 16;
        return new SmbCipher(algorithm, DeriveKey(sessionKey, label, loginHash, keyLength));
    }

    private static SmbNegotiation Parse(NegotiateResponse answer)
    {
        var dialect = answer.DialectRevision;
        if (dialect < SMB2Dialect.SMB300)
        {
            return new SmbNegotiation(dialect, SigningAlgorithm.HmacSha256, Cipher: null);
        }

        if (dialect < SMB2Dialect.SMB311)
        {
            var canEncrypt = answer.Capabilities.HasFlag(Capabilities.Encryption);
            return new SmbNegotiation(dialect, SigningAlgorithm.AesCmac, canEncrypt ? CipherAlgorithm.Aes128Ccm : null);
        }

        var signing = (SigningAlgorithm?)FindChoice(answer, NegotiateContextType.SMB2_SIGNING_CAPABILITIES) ?? SigningAlgorithm.AesCmac;

        // 0 means that the two have no cipher in common.
        var cipher = FindChoice(answer, NegotiateContextType.SMB2_ENCRYPTION_CAPABILITIES) ?? 0;
        return new SmbNegotiation(dialect, signing, cipher == 0 ? null : (CipherAlgorithm)cipher);
    }

    private static byte[] DeriveKey(byte[] sessionKey, ReadOnlySpan<byte> label, ReadOnlySpan<byte> context, int length) =>
        SP800108HmacCounterKdf.DeriveBytes(sessionKey, HashAlgorithmName.SHA256, label.ToArray(), context.ToArray(), length);

    // From the raw bytes: SMBLibrary's own list of ciphers starts at their count.
    private static int? FindChoice(NegotiateResponse answer, NegotiateContextType type)
    {
        var data = answer.NegotiateContextList.Find(context => context.ContextType == type)?.Data;
        if (data is null || data.Length < 4)
        {
            return null;
        }

        return BinaryPrimitives.ReadUInt16LittleEndian(data.AsSpan(2));
    }

    private sealed class SigningCapabilities : NegotiateContext
    {
        public override NegotiateContextType ContextType => NegotiateContextType.SMB2_SIGNING_CAPABILITIES;
    }
}

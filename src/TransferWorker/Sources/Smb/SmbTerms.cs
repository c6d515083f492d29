using System.Buffers.Binary;
using System.Security.Cryptography;
using SMBLibrary.SMB2;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>What a client and a server have agreed on, and the keys that follow from it ([MS-SMB2] 3.2.5.3).</summary>
/// <param name="Dialect">The protocol's version.</param>
/// <param name="Signing">How messages are signed.</param>
/// <param name="Cipher">Null if the server cannot encrypt.</param>
internal sealed record SmbTerms(SMB2Dialect Dialect, SigningAlgorithm Signing, CipherAlgorithm? Cipher)
{
    private static readonly SMB2Dialect[] Dialects = [SMB2Dialect.SMB202, SMB2Dialect.SMB210, SMB2Dialect.SMB300, SMB2Dialect.SMB302, SMB2Dialect.SMB311];

    // Fastest first.
    private static readonly CipherAlgorithm[] Ciphers = [CipherAlgorithm.Aes128Gcm, CipherAlgorithm.Aes256Gcm, CipherAlgorithm.Aes128Ccm, CipherAlgorithm.Aes256Ccm];

    public string Version => Dialect switch
    {
        SMB2Dialect.SMB202 => "2.0.2",
        SMB2Dialect.SMB210 => "2.1",
        SMB2Dialect.SMB300 => "3.0",
        SMB2Dialect.SMB302 => "3.0.2",
        _ => "3.1.1",
    };

    public static NegotiateRequest Offer() => new()
    {
        SecurityMode = SecurityMode.SigningEnabled,
        Capabilities = Capabilities.Encryption,
        ClientGuid = Guid.NewGuid(),
        Dialects = [.. Dialects],
        NegotiateContextList =
        [
            new PreAuthIntegrityCapabilities { HashAlgorithms = [SMBLibrary.SMB2.HashAlgorithm.SHA512], Salt = RandomNumberGenerator.GetBytes(32) },
            new EncryptionCapabilities { Ciphers = [.. Ciphers] },
            new SigningCapabilities { Data = [2, 0, (byte)SigningAlgorithm.AesGmac, 0, (byte)SigningAlgorithm.AesCmac, 0] },
        ],
    };

    public static SmbTerms From(NegotiateResponse answer)
    {
        var terms = answer.DialectRevision switch
        {
            < SMB2Dialect.SMB300 => new SmbTerms(answer.DialectRevision, SigningAlgorithm.HmacSha256, null),
            < SMB2Dialect.SMB311 => new(answer.DialectRevision, SigningAlgorithm.AesCmac, answer.Capabilities.HasFlag(Capabilities.Encryption) ? CipherAlgorithm.Aes128Ccm : null),
            _ => new(
                answer.DialectRevision,
                (SigningAlgorithm?)Chosen(answer, NegotiateContextType.SMB2_SIGNING_CAPABILITIES) ?? SigningAlgorithm.AesCmac,
                Chosen(answer, NegotiateContextType.SMB2_ENCRYPTION_CAPABILITIES) is > 0 and var cipher ? (CipherAlgorithm)cipher : null),
        };
        return Dialects.Contains(terms.Dialect) && Enum.IsDefined(terms.Signing) && Ciphers.Contains(terms.Cipher ?? Ciphers[0]) ? terms : throw RemoteFailures.Malformed();
    }

    public SmbSigner CreateSigner(byte[] sessionKey, byte[] loginHash) => new(Signing, Dialect switch
    {
        < SMB2Dialect.SMB300 => sessionKey,
        < SMB2Dialect.SMB311 => Derive(sessionKey, "SMB2AESCMAC\0"u8, "SmbSign\0"u8, 16),
        _ => Derive(sessionKey, "SMBSigningKey\0"u8, loginHash, 16),
    });

    public SmbCipher CreateCipher(byte[] sessionKey, byte[] loginHash, bool toServer) => new(Cipher!.Value, Dialect < SMB2Dialect.SMB311
        ? Derive(sessionKey, "SMB2AESCCM\0"u8, toServer ? "ServerIn \0"u8 : "ServerOut\0"u8, 16)
        : Derive(sessionKey, toServer ? "SMBC2SCipherKey\0"u8 : "SMBS2CCipherKey\0"u8, loginHash, Cipher is CipherAlgorithm.Aes256Ccm or CipherAlgorithm.Aes256Gcm ? 32 : 16));

    private static byte[] Derive(byte[] sessionKey, ReadOnlySpan<byte> label, ReadOnlySpan<byte> context, int length) =>
        SP800108HmacCounterKdf.DeriveBytes(sessionKey, HashAlgorithmName.SHA256, label.ToArray(), context.ToArray(), length);

    // From the raw bytes: SMBLibrary's own list of ciphers starts at their count.
    private static int? Chosen(NegotiateResponse answer, NegotiateContextType type) =>
        answer.NegotiateContextList.Find(context => context.ContextType == type) is { Data.Length: >= 4 } choice ? BinaryPrimitives.ReadUInt16LittleEndian(choice.Data.AsSpan(2)) : null;

    private sealed class SigningCapabilities : NegotiateContext
    {
        public override NegotiateContextType ContextType => NegotiateContextType.SMB2_SIGNING_CAPABILITIES;
    }
}

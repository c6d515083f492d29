using System.Buffers.Binary;
using System.Security.Cryptography;

namespace TransferWorker.Sources.Smb;

/// <summary>AES-CMAC (RFC 4493), which signs SMB 3.0, on the framework's AES. For one thread at a time.</summary>
internal sealed class AesCmac : IDisposable
{
    private const int BlockSize = 16;

    private readonly Aes _aes = Aes.Create();
    private readonly ICryptoTransform _cbc;
    private readonly byte[] _scratch = new byte[4096];
    private readonly UInt128 _wholeBlockKey;
    private readonly UInt128 _paddedBlockKey;

    // The cipher's last output, which it mixes into its next input.
    private UInt128 _chain;

    public AesCmac(byte[] key)
    {
        _aes.Padding = PaddingMode.None;
        _cbc = _aes.CreateEncryptor(key, new byte[BlockSize]);
        Encrypt(BlockSize, 0);
        _wholeBlockKey = Double(_chain);
        _paddedBlockKey = Double(_wholeBlockKey);
    }

    public void Compute(ReadOnlySpan<byte> message, Span<byte> tag)
    {
        // Mixing the chain in once more cancels it, which starts a new message without a new cipher.
        var mask = _chain;
        while (message.Length > BlockSize)
        {
            // The last block is kept back, even if it is whole.
            var lengthBeforeLastBlock = (message.Length - 1) / BlockSize * BlockSize;
            var count = Math.Min(_scratch.Length, lengthBeforeLastBlock);
            message[..count].CopyTo(_scratch);
            Encrypt(count, mask);
            message = message[count..];
            mask = 0;
        }

        // After a whole block, the padding falls outside what is encrypted.
        _scratch.AsSpan(0, BlockSize).Clear();
        message.CopyTo(_scratch);
        _scratch[message.Length] = 0x80;
        var subkey = message.Length == BlockSize ? _wholeBlockKey : _paddedBlockKey;
        Encrypt(BlockSize, mask ^ subkey);
        BinaryPrimitives.WriteUInt128BigEndian(tag, _chain);
    }

    public void Dispose()
    {
        _cbc.Dispose();
        _aes.Dispose();
    }

    private static UInt128 Double(UInt128 value) => (value << 1) ^ ((value >> 127) * 0x87);

    private void Encrypt(int count, UInt128 firstBlockMask)
    {
        var firstBlock = BinaryPrimitives.ReadUInt128BigEndian(_scratch);
        BinaryPrimitives.WriteUInt128BigEndian(_scratch, firstBlock ^ firstBlockMask);
        _cbc.TransformBlock(_scratch, 0, count, _scratch, 0);
        _chain = BinaryPrimitives.ReadUInt128BigEndian(_scratch.AsSpan(count - BlockSize));
    }
}

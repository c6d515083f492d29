namespace TransferWorker.Sources.Smb;

/// <summary>How the messages of one direction are protected. With a cipher they need no signature.</summary>
internal sealed record Protection(SmbSigner? Signer, SmbCipher? Cipher) : IDisposable
{
    public static readonly Protection None = new(null, null);

    public void Dispose()
    {
        Signer?.Dispose();
        Cipher?.Dispose();
    }
}

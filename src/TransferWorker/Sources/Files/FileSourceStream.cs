using Microsoft.Win32.SafeHandles;
using TransferWorker.Configuration;

namespace TransferWorker.Sources.Files;

/// <summary>An open file, which must have the same length and modification time at its end as at its start.</summary>
internal sealed class FileSourceStream : SourceStream
{
    private readonly SafeFileHandle _file;
    private readonly DateTime _modified;

    /// <exception cref="NotSupportedException">It is a folder, a pipe or a socket.</exception>
    public FileSourceStream(SafeFileHandle file, SourceAddress address, SourceSettings settings, TimeProvider clock)
        : base(address, settings, clock)
    {
        _file = File.GetAttributes(file).HasFlag(FileAttributes.Directory) ? throw new NotSupportedException() : file;
        _modified = File.GetLastWriteTimeUtc(file);
        ExpectedLength = RandomAccess.GetLength(file);
    }

    protected override ValueTask<int> ReadSomeAsync(Memory<byte> buffer, CancellationToken cancellationToken) =>
        RandomAccess.ReadAsync(_file, buffer, BytesRead, cancellationToken);

    protected override void VerifyUnchanged()
    {
        if (RandomAccess.GetLength(_file) != ExpectedLength || File.GetLastWriteTimeUtc(_file) != _modified)
        {
            throw Changed();
        }
    }

    protected override void Disconnect() => _file.Dispose();
}

using System.IO.Hashing;
using System.Runtime.InteropServices;
using TransferWorker.Model;

namespace TransferWorker.Actions;

/// <summary>What the files of one folder share: where it is, and the keys they have taken.</summary>
internal sealed class FolderScope(SourceAddress address)
{
    private const int MostKeys = 1_000_000;

    private readonly Lock _lock = new();

    // Hashes of a key and of the path that took it. A retry of the same file is no collision.
    private readonly Dictionary<ulong, ulong> _owners = [];

    public SourceAddress Address => address;

    public void Claim(ReadOnlySpan<char> key, SourceAddress file)
    {
        var (keyHash, fileHash) = (Hash(key), Hash(file.Path));
        lock (_lock)
        {
            if (_owners.Count >= MostKeys)
            {
                throw TransferException.Permanent(Stage.Message, Reason.TooLarge, $"Only {MostKeys} keys of one folder can be checked for collisions. Build keys from a plain {{$relative}}, or name smaller folders.");
            }

            if (!_owners.TryAdd(keyHash, fileHash) && _owners[keyHash] != fileHash)
            {
                throw TransferException.Permanent(Stage.Message, Reason.Collision, $"Its key {key} is taken by another file of the folder. Rename one, or build keys from {{$relative}}.");
            }
        }
    }

    private static ulong Hash(ReadOnlySpan<char> text) => XxHash3.HashToUInt64(MemoryMarshal.AsBytes(text));
}

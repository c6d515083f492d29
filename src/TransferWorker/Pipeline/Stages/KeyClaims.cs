using System.IO.Hashing;
using System.Runtime.InteropServices;
using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>Keeps two files of one message from being written to the same key.</summary>
internal sealed class KeyClaims : IKeyClaims
{
    private const int MaxKeys = 1_000_000;

    private readonly Lock _lock = new();

    // Hashes of a key and of the file that took it. A retry of the same file is no collision, nor is another version of it.
    private readonly Dictionary<ulong, ulong> _owners = [];

    public void Claim(ReadOnlySpan<char> key, in Item item, bool isUniquePerPath)
    {
        // Leaving these out is what lets a folder have any number of files.
        if (isUniquePerPath && item.Folder is not null)
        {
            return;
        }

        var keyHash = XxHash3.HashToUInt64(MemoryMarshal.AsBytes(key));
        var fileHash = item.Address?.GetFingerprint() ?? (ulong)item.Element!.Value.Index;
        lock (_lock)
        {
            if (_owners.Count >= MaxKeys)
            {
                throw TransferException.Permanent(
                    Stage.Message,
                    Reason.TooLarge,
                    $"Only {MaxKeys} keys of one folder can be checked for collisions. "
                    + "Build keys from a plain {$relative}, or name smaller folders.");
            }

            if (!_owners.TryAdd(keyHash, fileHash) && _owners[keyHash] != fileHash)
            {
                throw Collision(key, item);
            }
        }
    }

    private static TransferException Collision(ReadOnlySpan<char> key, in Item item)
    {
        var detail = item switch
        {
            { Folder: not null } => $"Its key {key} is taken by another file of the folder. Rename one, or build keys from {{$relative}}.",

            // Such a key may hold a part of a URL's query.
            { Element: not null } => "Its key is taken by another item of the list. Put {$index} into the Key, and into each rendition's.",
            _ => $"The key {key} of {item.Address} is taken by another file of the message. Build keys from {{$path}}.",
        };
        return TransferException.Permanent(Stage.Message, Reason.Collision, detail);
    }
}

/// <summary>The claims of a list inside another. Two folders may hold the same relative path, so every key is checked.</summary>
internal sealed class NestedKeyClaims(IKeyClaims outer) : IKeyClaims
{
    public void Claim(ReadOnlySpan<char> key, in Item item, bool isUniquePerPath) => outer.Claim(key, item, isUniquePerPath: false);
}

namespace TransferWorker.Model;

/// <summary>The keys that the items of one list have taken.</summary>
internal interface IKeyClaims
{
    /// <summary>Throws if another item has the key.</summary>
    /// <param name="key">The key that the item is about to write.</param>
    /// <param name="item">The item.</param>
    /// <param name="isUniquePerPath">Whether only a file with the same path could give this key.</param>
    void Claim(ReadOnlySpan<char> key, in Item item, bool isUniquePerPath);
}

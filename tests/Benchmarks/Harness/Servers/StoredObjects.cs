namespace Benchmarks.Servers;

/// <summary>A bucket's listing: each key's size and entity tag.</summary>
internal sealed class StoredObjects(IReadOnlyDictionary<string, (long Size, string ETag)> listing)
{
    /// <summary>Whether the tag is the MD5 of the bytes, which it is not after an upload in parts.</summary>
    public bool HasMd5(string key) => !listing[key].ETag.Contains('-');

    /// <summary>Throws unless these objects are there and no others, each with its size and, if that is listed, its MD5.</summary>
    public void Check(IEnumerable<ExpectedObject> objects)
    {
        var count = 0;
        foreach (var expected in objects)
        {
            count++;
            if (!listing.TryGetValue(expected.Key, out var stored))
            {
                throw new InvalidDataException($"{expected.Key} was not stored.");
            }

            if (stored.Size != expected.Size || (HasMd5(expected.Key) && stored.ETag != expected.ETag()))
            {
                throw new InvalidDataException($"{expected.Key} has {stored.Size} bytes and the tag {stored.ETag}, not {expected.Size} and {expected.ETag()}.");
            }
        }

        if (count != listing.Count)
        {
            throw new InvalidDataException($"The bucket has {listing.Count} objects, not {count}.");
        }
    }
}

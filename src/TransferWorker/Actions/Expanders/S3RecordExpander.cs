using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Actions.Expanders;

/// <summary>Turns an S3 event into the objects that its records announce.</summary>
internal sealed class S3RecordExpander(RouteSettings route, AllowList allowList, OutputArea? area, IS3Clients clients) : IExpander
{
    public bool CanExpand(in Item item) => item.Kind == ItemKind.Message && item.Message.Kind == ContentKind.S3Events;

    public Expansion Expand(in Item item)
    {
        var records = item.Message.Events;
        if (records.Count != 1)
        {
            return Expansion.Of(new RecordList(ToFiles(item)));
        }

        var record = records[0];
        var key = record.GetKey(route.EventKeys);
        var isKeyInDoubt = record.KeyEncoding == KeyEncoding.Unknown && route.EventKeys == EventKeys.Auto && key != record.RawKey;
        if (isKeyInDoubt)
        {
            return ExpandBothReadings(item, record, key);
        }

        return GetAddress(record, key) is { } address ? Expansion.Of(ToFile(item, record, address)) : Expansion.Empty;
    }

    private Expansion ExpandBothReadings(in Item message, in S3Event record, string? decodedKey)
    {
        var decodedAddress = GetAddress(record, decodedKey);
        var rawAddress = GetAddress(record, record.RawKey);
        if (rawAddress is null || !allowList.Allows(rawAddress))
        {
            return decodedAddress is null ? Expansion.Empty : Expansion.Of(ToFile(message, record, decodedAddress));
        }

        var raw = ToFile(message, record, rawAddress);
        if (decodedAddress is null)
        {
            return Expansion.Of(new AmbiguousKeyList(decoded: null, raw, record, clients));
        }

        if (!allowList.Allows(decodedAddress))
        {
            return Expansion.Of(raw);
        }

        return Expansion.Of(new AmbiguousKeyList(ToFile(message, record, decodedAddress), raw, record, clients));
    }

    private List<Item> ToFiles(in Item message)
    {
        List<Item> files = [];
        foreach (var record in message.Message.Events)
        {
            try
            {
                if (GetAddress(record, record.GetKey(route.EventKeys)) is { } address)
                {
                    files.Add(ToFile(message, record, address));
                }
            }
            catch (TransferException unusable)
            {
                files.Add(message with { Problem = unusable.Failure });
            }
        }

        return files;
    }

    private Item ToFile(in Item message, in S3Event record, SourceAddress address)
    {
        allowList.Require(address);
        return message with { Kind = ItemKind.File, Json = record.Json, Address = address };
    }

    /// <summary>Null for a record that asks for nothing, or whose key the route leaves out.</summary>
    private SourceAddress? GetAddress(in S3Event record, string? key)
    {
        if (record.Kind == S3EventKind.Unknown)
        {
            throw TransferException.BadMessage("A record of the S3 event has an unknown eventName. Leave that kind out of the notification.");
        }

        // The console's "Create folder" makes an empty object whose key ends in a slash.
        var isFolderMarker = key is not null && key.EndsWith('/') && record.Size is null or 0;
        if (record.Kind == S3EventKind.AsksNothing || isFolderMarker)
        {
            return null;
        }

        area?.RefuseEvent(record.Bucket, key);
        if (record.Bucket is null || string.IsNullOrEmpty(key))
        {
            throw TransferException.BadMessage("A record of the S3 event names no bucket or no key.");
        }

        return route.Files.Includes(key) ? SourceAddress.ForS3(new S3Location(record.Bucket, key, record.VersionId)) : null;
    }

    private sealed class RecordList(List<Item> files) : IItemList
    {
        // Two records may name two versions of one object, and the later must win.
        public int MaxConcurrency => 1;

        public IAsyncEnumerable<Item> ListAsync(CancellationToken cancellationToken) => files.ToAsyncEnumerable();

        public string Describe(ListFailure failure) => failure.Failure.Detail;
    }
}

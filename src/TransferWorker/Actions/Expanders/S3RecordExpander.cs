using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Actions.Expanders;

/// <summary>Turns an S3 event into the objects that its records announce.</summary>
internal sealed class S3RecordExpander(RouteSettings route, AllowList allowList, OutputArea? area) : IExpander
{
    public bool CanExpand(in Item item) => item.Kind == ItemKind.Message && item.Message.Kind == ContentKind.S3Events;

    public Expansion Expand(in Item item)
    {
        var records = item.Message.Events;
        if (records.Count != 1)
        {
            return Expansion.Of(new RecordList(ToFiles(item)));
        }

        return ToFile(item, records[0]) is { } file ? Expansion.Of(file) : Expansion.Empty;
    }

    private List<Item> ToFiles(in Item message)
    {
        List<Item> files = [];
        foreach (var record in message.Message.Events)
        {
            try
            {
                if (ToFile(message, record) is { } file)
                {
                    files.Add(file);
                }
            }
            catch (TransferException unusable)
            {
                files.Add(message with { Problem = unusable.Failure });
            }
        }

        return files;
    }

    /// <summary>Null for a record that asks for nothing.</summary>
    private Item? ToFile(in Item message, in S3Event record)
    {
        var key = record.GetKey(route.EventKeys);
        if (GetAddress(record, key) is not { } address)
        {
            return null;
        }

        var file = message with { Kind = ItemKind.File, Json = record.Json };
        var isKeyInDoubt = record.IsFromEventBridge && key != record.RawKey && route.EventKeys == EventKeys.Auto;
        var rawAddress = isKeyInDoubt ? FindRawAddress(record) : null;
        if (allowList.Allows(address))
        {
            return file with { Address = address, FallbackAddress = rawAddress };
        }

        return file with { Address = rawAddress ?? throw AllowList.NotAllowed(address) };
    }

    private SourceAddress? GetAddress(in S3Event record, string? key)
    {
        // The console's "Create folder" makes an empty object whose key ends in a slash.
        var isFolderMarker = key is not null && key.EndsWith('/') && !record.HasBytes;
        if (!record.AnnouncesObject || isFolderMarker)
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

    /// <summary>Null unless the route could read the key as the event spells it.</summary>
    private SourceAddress? FindRawAddress(in S3Event record)
    {
        try
        {
            var address = GetAddress(record, record.RawKey);
            return address is not null && allowList.Allows(address) ? address : null;
        }
        catch (TransferException)
        {
            return null;
        }
    }

    private sealed class RecordList(List<Item> files) : IItemList
    {
        // Two records may name two versions of one object, and the later must win.
        public int MaxConcurrency => 1;

        public IAsyncEnumerable<Item> ListAsync(CancellationToken cancellationToken) => files.ToAsyncEnumerable();

        public string Describe(ListFailure failure) => failure.Failure.Detail;
    }
}

using System.Globalization;
using System.Net;
using System.Runtime.CompilerServices;
using Storage.Core.S3.Http;
using Storage.Core.S3.Xml;

namespace Storage.Core.S3;

/// <summary>ListObjectsV2, holding one page at a time.</summary>
internal sealed class ObjectLister(S3Sender sender)
{
    private const int MaxPageSize = 1000;

    public async IAsyncEnumerable<ListedObject> ListAsync(
        string bucket, ListOptions options, [EnumeratorCancellation] CancellationToken cancellationToken)
    {
        string? token = null;
        do
        {
            var (page, next) = await FetchAsync(bucket, options, token, cancellationToken).ConfigureAwait(false);
            token = next;
            foreach (var entry in page)
            {
                yield return entry;
            }
        }
        while (token is not null);
    }

    private static List<ListedObject> ReadPage(S3Reply reply)
    {
        var xml = reply.Xml!;
        var isEncoded = xml["EncodingType"] == "url";
        List<ListedObject> page = [];
        foreach (var child in xml.Children)
        {
            if (child.Name is "Contents" or "CommonPrefixes")
            {
                var entry = ReadEntry(child, isEncoded) ?? throw reply.ToException();
                page.Add(entry);
            }
        }

        // S3 sends a page's folders after its objects.
        page.Sort((left, right) => S3Rules.CompareKeys(left.Key, right.Key));
        return page;
    }

    /// <summary>An object or a folder, or null if the entry is malformed.</summary>
    private static ListedObject? ReadEntry(XmlReply entry, bool isEncoded)
    {
        var listedKey = entry["Key"] ?? entry["Prefix"];
        if (listedKey is null)
        {
            return null;
        }

        var key = isEncoded ? WebUtility.UrlDecode(listedKey) : listedKey;
        if (entry.Name == "CommonPrefixes")
        {
            return new ListedObject { Key = key, IsFolder = true };
        }

        if (!long.TryParse(entry["Size"], NumberStyles.None, CultureInfo.InvariantCulture, out var length))
        {
            return null;
        }

        return new ListedObject { Key = key, Length = length, ETag = entry["ETag"], LastModified = ParseTime(entry["LastModified"]) };
    }

    private static DateTimeOffset? ParseTime(string? text) =>
        DateTimeOffset.TryParse(text, CultureInfo.InvariantCulture, DateTimeStyles.AssumeUniversal, out var time) ? time : null;

    private async Task<(List<ListedObject> Page, string? Next)> FetchAsync(
        string bucket, ListOptions options, string? token, CancellationToken cancellationToken)
    {
        var pageSize = Math.Clamp(options.PageSize ?? MaxPageSize, 1, MaxPageSize);
        using var request = sender.CreateBucketRequest(HttpMethod.Get, bucket);
        request.Query.Add("list-type", "2");
        request.Query.Add("encoding-type", "url");
        request.Query.Add("prefix", options.Prefix);
        request.Query.Add("delimiter", options.Delimiter);
        request.Query.Add("start-after", token is null ? options.StartAfter : null);
        request.Query.Add("max-keys", pageSize.ToString(CultureInfo.InvariantCulture));
        request.Query.Add("continuation-token", token);
        request.ExpectedRoot = "ListBucketResult";
        using var reply = await sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
        var page = ReadPage(reply);
        if (reply.Xml!["IsTruncated"] != "true")
        {
            return (page, null);
        }

        // A truncated page needs a new token, or the listing would end early or never.
        var next = reply.Xml["NextContinuationToken"];
        if (next is null || next == token)
        {
            throw reply.ToException();
        }

        return (page, next);
    }
}

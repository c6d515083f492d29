using System.Globalization;
using System.Net;
using System.Runtime.CompilerServices;
using Storage.Core.S3.Http;
using Storage.Core.S3.Xml;

namespace Storage.Core.S3;

/// <summary>ListObjectsV2, holding one page at a time.</summary>
internal sealed class ObjectLister(S3Sender sender)
{
    public async IAsyncEnumerable<ListedObject> ListAsync(string bucket, ListOptions options, [EnumeratorCancellation] CancellationToken cancellationToken)
    {
        string? token = null;
        do
        {
            (var page, token) = await FetchAsync(bucket, options, token, cancellationToken).ConfigureAwait(false);
            foreach (var entry in page)
            {
                yield return entry;
            }
        }
        while (token is not null);
    }

    private static ListedObject? Read(XmlReply entry, bool isEncoded) => (entry.Name, entry["Key"] ?? entry["Prefix"]) switch
    {
        ("CommonPrefixes", { } prefix) => new() { Key = isEncoded ? WebUtility.UrlDecode(prefix) : prefix, IsFolder = true },
        ("Contents", { } key) when long.TryParse(entry["Size"], NumberStyles.None, CultureInfo.InvariantCulture, out var length) => new()
        {
            Key = isEncoded ? WebUtility.UrlDecode(key) : key,
            Length = length,
            ETag = entry["ETag"],
            LastModified = DateTimeOffset.TryParse(entry["LastModified"], CultureInfo.InvariantCulture, DateTimeStyles.AssumeUniversal, out var time) ? time : null,
        },
        _ => null,
    };

    private async Task<(List<ListedObject> Page, string? Next)> FetchAsync(string bucket, ListOptions options, string? token, CancellationToken cancellationToken)
    {
        using var request = sender.CreateBucketRequest(HttpMethod.Get, bucket);
        request.Query.Add("list-type", "2");
        request.Query.Add("encoding-type", "url");
        request.Query.Add("prefix", options.Prefix);
        request.Query.Add("delimiter", options.Delimiter);
        request.Query.Add("start-after", token is null ? options.StartAfter : null);
        request.Query.Add("max-keys", Math.Clamp(options.PageSize ?? 1000, 1, 1000).ToString(CultureInfo.InvariantCulture));
        request.Query.Add("continuation-token", token);
        request.ExpectedRoot = "ListBucketResult";
        using var reply = await sender.SendAsync(request, 0, cancellationToken).ConfigureAwait(false);
        var xml = reply.Xml!;
        var isEncoded = xml["EncodingType"] == "url";
        var page = xml.Children.Where(child => child.Name is "Contents" or "CommonPrefixes").Select(entry => Read(entry, isEncoded) ?? throw reply.ToException()).ToList();

        // S3 sends a page's folders after its objects.
        page.Sort((left, right) => S3Rules.CompareKeys(left.Key, right.Key));

        // A page that promises more must say where, or the listing would end early or never.
        var next = xml["NextContinuationToken"];
        return xml["IsTruncated"] != "true" ? (page, null) : next is not null && next != token ? (page, next) : throw reply.ToException();
    }

    internal static int CompareAsUtf8(string left, string right) => S3Rules.CompareKeys(left, right);
}

using System.Globalization;
using System.Net;
using Storage.Common;
using Storage.Core.S3.Xml;

namespace Storage.Core.S3.Http;

/// <summary>A reply's status and headers, and its body as XML once that has been read.</summary>
internal readonly struct S3Reply(HttpResponseMessage message, XmlReply? xml = null) : IDisposable
{
    public int Status => (int)message.StatusCode;

    public bool IsSuccess => message.IsSuccessStatusCode;

    public long? ContentLength => message.Content.Headers.ContentLength;

    public XmlReply? Xml => xml;

    public string? Header(string name) => message.RawHeader(name);

    public DateTimeOffset? DateHeader(string name) =>
        DateTimeOffset.TryParseExact(Header(name), "r", CultureInfo.InvariantCulture, DateTimeStyles.None, out var date) ? date : null;

    /// <summary>User metadata as it was sent, not decoded.</summary>
    public Dictionary<string, string>? ReadMetadata()
    {
        Dictionary<string, string>? metadata = null;
        foreach (var (name, values) in message.Headers.NonValidated)
        {
            if (name.StartsWith(ObjectHeaders.MetadataPrefix, StringComparison.OrdinalIgnoreCase))
            {
                metadata ??= new(StringComparer.OrdinalIgnoreCase);
                metadata[name[ObjectHeaders.MetadataPrefix.Length..].ToLowerInvariant()] = values.ToString();
            }
        }

        return metadata;
    }

    public Stream OpenBody() => message.Content.ReadAsStream();

    public async ValueTask<S3Reply> WithXmlAsync(SilenceTimer silence, CancellationToken cancellationToken)
    {
        using var body = new ReplyBuffer();
        await body.FillAsync(OpenBody(), silence, cancellationToken).ConfigureAwait(false);
        return new S3Reply(message, XmlReply.Parse(body.Open()));
    }

    public S3Exception ToException()
    {
        var error = xml is { Name: "Error" } ? xml : null;
        var requestId = Header("x-amz-request-id") ?? error?["RequestId"];
        if (error is null && IsSuccess)
        {
            return new S3Exception(Status, S3Exception.InvalidReply, "The reply does not confirm the request. It was cut short, or is not from an S3 store.", requestId);
        }

        var detail = error?["Message"] ?? "The store gave no reason.";
        return new S3Exception(Status, error?["Code"] ?? ((HttpStatusCode)Status).ToString(), detail[..Math.Min(detail.Length, 500)], requestId);
    }

    public void Dispose() => message?.Dispose();
}

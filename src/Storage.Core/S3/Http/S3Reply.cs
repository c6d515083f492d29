using System.Globalization;
using System.Net;
using Storage.Common;
using Storage.Core.S3.Xml;

namespace Storage.Core.S3.Http;

/// <summary>A reply's status and headers, and its body as XML once that has been read.</summary>
internal readonly struct S3Reply(HttpResponseMessage message, XmlReply? xml = null) : IDisposable
{
    private const int MaxDetailLength = 500;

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

    /// <summary>Reads the body, and returns this reply with its <see cref="Xml"/>.</summary>
    public async ValueTask<S3Reply> ReadXmlAsync(SilenceTimer silence, CancellationToken cancellationToken)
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
            const string Unconfirmed = "The reply does not confirm the request. It was cut short, or is not from an S3 store.";
            return new S3Exception(Status, S3Exception.InvalidReply, Unconfirmed, requestId);
        }

        var detail = error?["Message"] ?? "The store gave no reason.";
        var code = error?["Code"] ?? ((HttpStatusCode)Status).ToString();
        return new S3Exception(Status, code, detail[..Math.Min(detail.Length, MaxDetailLength)], requestId);
    }

    public void Dispose() => message?.Dispose();
}

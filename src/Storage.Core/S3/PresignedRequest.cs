namespace Storage.Core.S3;

/// <summary>A request that anyone may send until it expires, or the credentials that signed it do. Treat it as a secret.</summary>
public sealed class PresignedRequest
{
    internal PresignedRequest(string url, IReadOnlyDictionary<string, string> headers)
    {
        Url = url;
        Headers = headers;
    }

    /// <summary>The URL, to be sent exactly as it is.</summary>
    public string Url { get; }

    /// <summary>The headers that the signature covers, which must be sent with it.</summary>
    public IReadOnlyDictionary<string, string> Headers { get; }
}

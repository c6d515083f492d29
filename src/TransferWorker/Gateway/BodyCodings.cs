using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Primitives;
using TransferWorker.Sources;

namespace TransferWorker.Gateway;

/// <summary>Refuses a body whose bytes, as Kestrel hands them over, are not the file's own.</summary>
internal static class BodyCodings
{
    public static void EnsurePlain(HttpRequest request)
    {
        // Kestrel undoes the last "chunked", and lets every coding before it through.
        var codings = request.Headers.TransferEncoding.ToString();
        if (codings.Length > 0 && !codings.Equals("chunked", StringComparison.OrdinalIgnoreCase))
        {
            throw Unsupported("The only Transfer-Encoding is chunked. Send the plain bytes with that, or with a Content-Length.");
        }

        EnsurePlain(request.Headers);
    }

    /// <summary>Checks the headers of a request, or of a part of a form.</summary>
    public static void EnsurePlain(IDictionary<string, StringValues> headers)
    {
        var contentCoding = Read(headers, "Content-Encoding");
        var isAwsChunked = contentCoding?.Contains("aws-chunked", StringComparison.OrdinalIgnoreCase) == true
            || Read(headers, "x-amz-content-sha256")?.StartsWith("STREAMING-", StringComparison.OrdinalIgnoreCase) == true
            || headers.ContainsKey("x-amz-decoded-content-length");
        if (isAwsChunked)
        {
            throw Unsupported("The gateway is not S3, and does not read aws-chunked. Send the plain bytes, as with curl -T.");
        }

        var hasMimeCoding = Read(headers, "Content-Transfer-Encoding")?.ToLowerInvariant() is "base64" or "quoted-printable";
        if (ContentCodings.Normalize(contentCoding) is not null || hasMimeCoding || headers.ContainsKey("Content-Range"))
        {
            throw Unsupported("Send the whole of the plain bytes, with no content coding, transfer coding or range.");
        }
    }

    private static string? Read(IDictionary<string, StringValues> headers, string name) =>
        headers.TryGetValue(name, out var values) ? values.ToString() : null;

    private static GatewayException Unsupported(string detail) => new(StatusCodes.Status415UnsupportedMediaType, detail);
}

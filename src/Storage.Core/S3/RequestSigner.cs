using System.Diagnostics.CodeAnalysis;
using Storage.Common;
using Storage.Core.S3.Signing;

namespace Storage.Core.S3;

/// <summary>Signs requests to other AWS services, such as OpenSearch, with Signature Version 4. Safe to share between threads.</summary>
/// <param name="region">The region, such as <c>eu-west-1</c>.</param>
/// <param name="service">The service's signing name, such as <c>es</c>.</param>
[Experimental(Experiments.DiagnosticId)]
public sealed class RequestSigner(string region, string service)
{
    private static readonly string[] AddedHeaders = ["authorization", "x-amz-date", "x-amz-content-sha256", "x-amz-security-token"];
    private static readonly QueryList NoQuery = new();

    private readonly SigV4Signer _signer = new(region, service);
    private readonly ObjectPool<HeaderList> _headerLists = new();

    /// <summary>
    /// Sets <c>Authorization</c> and the <c>x-amz-</c> headers for the date, payload hash and session token.
    /// </summary>
    /// <param name="request">
    /// A request with an absolute URL. Its host and path are signed, and of its own headers those that start with <c>x-amz</c>.
    /// </param>
    /// <param name="payloadSha256Hex">The body's SHA-256 in lower-case hex.</param>
    /// <param name="credentials">The keys to sign with.</param>
    /// <param name="now">The time of the signature.</param>
    public void Sign(HttpRequestMessage request, string payloadSha256Hex, S3Credentials credentials, DateTimeOffset now)
    {
        ArgumentNullException.ThrowIfNull(request);
        ArgumentException.ThrowIfNullOrEmpty(payloadSha256Hex);
        ArgumentNullException.ThrowIfNull(credentials);
        if (request.RequestUri is not { IsAbsoluteUri: true } url)
        {
            throw new ArgumentException("The request needs an absolute URL.", nameof(request));
        }

        // A request that is signed again may have new keys, without a token.
        foreach (var name in AddedHeaders)
        {
            request.Headers.Remove(name);
        }

        // The HTTP library writes this one from the URL.
        request.Headers.Remove("host");

        var headers = _headerLists.Take() ?? new HeaderList();
        headers.Add("host", url.Authority);
        headers.Add("x-amz-content-sha256", HeaderText.Checked(payloadSha256Hex, nameof(payloadSha256Hex)));
        AddServiceHeaders(request, headers);
        var signable = new SignableRequest
        {
            Method = request.Method.Method,
            Path = url.AbsolutePath.Length == 0 ? "/" : url.AbsolutePath,
            Query = url.Query.Length == 0 ? NoQuery : ParseQuery(url.Query),
            Headers = headers,
            PayloadHash = payloadSha256Hex,
        };

        var authorization = new TextBuilder(stackalloc char[512]);
        _signer.Authorize(signable, credentials, now.UtcDateTime, ref authorization);
        headers.Add("authorization", authorization.ToString());
        authorization.Dispose();
        foreach (var (name, value) in headers.Sorted)
        {
            if (AddedHeaders.Contains(name))
            {
                request.Headers.TryAddWithoutValidation(name, value);
            }
        }

        headers.Clear();
        _headerLists.Return(headers);
    }

    private static void AddServiceHeaders(HttpRequestMessage request, HeaderList headers)
    {
        foreach (var (name, values) in request.Headers.NonValidated)
        {
            if (name.StartsWith("x-amz", StringComparison.OrdinalIgnoreCase))
            {
                headers.Add(name, values.ToString());
            }
        }
    }

    private static QueryList ParseQuery(ReadOnlySpan<char> query)
    {
        var parameters = new QueryList();
        query = query.StartsWith('?') ? query[1..] : query;
        foreach (var range in query.Split('&'))
        {
            var parameter = query[range];
            if (parameter.IsEmpty)
            {
                continue;
            }

            var equals = parameter.IndexOf('=');
            var name = equals < 0 ? parameter : parameter[..equals];
            var value = equals < 0 ? [] : parameter[(equals + 1)..];
            parameters.Add(Uri.UnescapeDataString(name), Uri.UnescapeDataString(value));
        }

        return parameters;
    }
}

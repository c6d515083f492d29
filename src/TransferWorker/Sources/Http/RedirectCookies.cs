using System.Net;
using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>The cookies that redirects set during one download. Nothing is allocated until one does.</summary>
internal struct RedirectCookies
{
    private const string Header = "Cookie";

    private CookieContainer? _jar;

    public void Collect(HttpResponseMessage response, SourceAddress from)
    {
        if (!response.Headers.NonValidated.TryGetValues("Set-Cookie", out var cookies))
        {
            return;
        }

        _jar ??= new CookieContainer();
        foreach (var cookie in cookies)
        {
            try
            {
                // What a request's header cannot carry is left out.
                _jar.SetCookies(ToUri(from), HeaderText.IsValue(cookie) ? cookie : "");
            }
            catch (CookieException)
            {
                // A browser, too, ignores one that is malformed or is for another domain.
            }
        }
    }

    /// <summary>The headers with the cookies that are for this address, after any that the source's settings give.</summary>
    public readonly KeyValuePair<string, string>[] AddTo(KeyValuePair<string, string>[] headers, SourceAddress address)
    {
        var cookies = _jar?.GetCookieHeader(ToUri(address));
        if (string.IsNullOrEmpty(cookies))
        {
            return headers;
        }

        var own = Array.Find(headers, IsCookie).Value;
        return [.. Array.FindAll(headers, static header => !IsCookie(header)), new(Header, own is null ? cookies : $"{own}; {cookies}")];
    }

    private static bool IsCookie(KeyValuePair<string, string> header) => header.Key.Equals(Header, StringComparison.OrdinalIgnoreCase);

    private static Uri ToUri(SourceAddress address) => new(address.Url!.OriginalString);
}

using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>A request that the allow-list has passed, in a form that can be sent again.</summary>
internal readonly record struct SourceRequest(HttpSource Source, SourceAddress Address, KeyValuePair<string, string>[] Headers)
{
    public HttpRequestMessage Create(HttpMethod method)
    {
        var request = new HttpRequestMessage(method, Address.Url);
        foreach (var (name, value) in Headers)
        {
            request.Headers.TryAddWithoutValidation(name, value);
        }

        return request;
    }
}

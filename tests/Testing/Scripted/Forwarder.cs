using System.Collections.Concurrent;

namespace Testing.Scripted;

/// <summary>Passes requests to a real server, but never an upload's abort together with one of its parts.</summary>
/// <remarks>A proxy goes on with a part that its client gave up, and MinIO keeps an upload open if it is aborted just then.</remarks>
internal sealed class Forwarder(string upstream)
{
    private readonly ConcurrentDictionary<string, SemaphoreSlim> _turnsByPath = new();

    public async Task ForwardAsync(Exchange exchange)
    {
        if (exchange.Request.Operation is not ("UploadPart" or "AbortMultipartUpload"))
        {
            await exchange.ForwardAsync(upstream);
            return;
        }

        await exchange.ReadBodyAsync();
        var turn = _turnsByPath.GetOrAdd(exchange.Request.Path, _ => new SemaphoreSlim(1));
        await turn.WaitAsync();
        try
        {
            await exchange.ForwardAsync(upstream);
        }
        finally
        {
            turn.Release();
        }
    }
}

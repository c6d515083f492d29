using Microsoft.Extensions.Primitives;
using Storage.Core.Buffers;
using TransferWorker.Actions;
using TransferWorker.Model;
using TransferWorker.Pipeline.Stages;
using TransferWorker.Sources;

namespace TransferWorker.Gateway;

/// <summary>A file in a request.</summary>
/// <param name="Path">Its key, or its name in a form.</param>
/// <param name="Body">Its bytes.</param>
/// <param name="Headers">The request's, or its part's.</param>
/// <param name="Fields">What templates read.</param>
internal sealed record Upload(string Path, Stream Body, IDictionary<string, StringValues> Headers, RequestFields Fields);

/// <summary>Passes an uploaded file through a route's sink and after-steps, within the gateway's share of the pool.</summary>
internal sealed class FileUploader
{
    private static readonly TimeSpan EventTimeout = TimeSpan.FromSeconds(10);

    private readonly BufferShare _share;
    private readonly ReadLimits _limits;

    public FileUploader(GatewaySettings settings, IReadOnlyList<RouteSettings> routes, WorkerLimits worker, BlockPool pool, TimeProvider clock)
    {
        var hasQueues = routes.Any(route => route.Queue is not null);
        var reserve = Neighbours.GetBufferReserve(pool, worker.PartSize);
        var clientReserve = settings.Clients.Count > 1 ? reserve : 0;

        // However slow the clients are, the queues keep room for a part.
        var besideQueues = Math.Min((worker.MemoryBudget * 2 / 5) + clientReserve, pool.MaxChainLength - worker.PartSize);
        _share = new BufferShare(pool, clock)
        {
            Limit = hasQueues ? besideQueues : pool.MaxChainLength,
            MaxWait = settings.BufferWait,
            Reserve = hasQueues ? reserve : 0,
            PartyReserve = clientReserve,
        };
        _limits = settings.Limits;
    }

    /// <summary>Each client is one party of the gateway's share.</summary>
    public BufferOwner OwnerOf(GatewayCall call) => new(_share, call.Client);

    /// <summary>Adds what it stored to the call, also if it then fails.</summary>
    public async Task StoreAsync(GatewayCall call, MessageFlow flow, Upload upload, IKeyClaims? keys = null)
    {
        using var file = new UploadStream(call, upload.Body, upload.Path, _limits, new ClientChecksums(upload.Headers))
        {
            Owner = OwnerOf(call),
            MaxSize = call.Route.MaxSize,
            DeclaredType = upload.Headers.TryGetValue("Content-Type", out var type) ? type.ToString() : null,
        };
        var receipt = new Receipt { Objects = [] };
        var item = upload.Fields.CreateItem(receipt.Message, file.Address, new Opener(file)) with { Keys = keys };
        try
        {
            await WriteAsync(flow, item, receipt, call.Aborted);
        }
        finally
        {
            call.Stored.AddRange(receipt.Objects.Select(written => Describe(written, file, call.Route.Prefix)));
        }

        // Clients expect their whole body to be taken, also where it was not needed.
        if (!file.HasEnded)
        {
            await file.CopyToAsync(Stream.Null, BlockPool.BlockSize, call.Aborted);
        }
    }

    private static async Task WriteAsync(MessageFlow flow, Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        await flow.WriteUnwrappedAsync(item, receipt, cancellationToken);
        using var deadline = flow.Announces ? CancellationTokenSource.CreateLinkedTokenSource(cancellationToken) : null;
        deadline?.CancelAfter(EventTimeout);
        try
        {
            await flow.FinishAsync(receipt, deadline?.Token ?? cancellationToken);
        }
        catch (Exception) when (deadline is { IsCancellationRequested: true } && !cancellationToken.IsCancellationRequested)
        {
            throw TransferException.Transient(Stage.Notify, Reason.Unavailable, "The file is stored, but the queue of Notify did not take its event.");
        }
    }

    private static StoredFile Describe(WrittenObject written, UploadStream original, string prefix)
    {
        var found = new StoredFile(written.Key![prefix.Length..], "skipped", Size: null, Sha256: null, written.Width, written.Height);
        if (written.Result.Outcome != Outcome.Stored)
        {
            return found;
        }

        return found with { Outcome = "stored", Size = written.Result.Bytes, Sha256 = Convert.ToHexStringLower(written.Sha256 ?? original.Sha256!) };
    }

    /// <summary>A sink disposes what it opens, and the body must outlive that.</summary>
    private sealed class Opener(UploadStream file) : IFileOpener
    {
        public ValueTask<SourceStream> OpenAsync(SourceAddress address, ITurn? turn, CancellationToken cancellationToken) =>
            new(new PeekableStream(file));
    }
}

using System.Buffers;
using System.Runtime.CompilerServices;
using Storage.Common;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Archive;

/// <summary>Stores a message, or an element of its list, as one object. An S3 event is a message like any other here, a deletion too.</summary>
internal sealed class MessageSink(Destination destination, IObjectStore store, MessagePlanner planner) : ISink
{
    private readonly ObjectPool<ObjectTarget> _targets = new();

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        var target = _targets.Take() ?? new ObjectTarget();
        try
        {
            Render(target, item);
            var content = new ReadOnlySequence<byte>(item.Element?.Json ?? item.Message.Body);
            var result = item.Message.IsPartial
                ? await StoreLargePayloadAsync(item, target, cancellationToken)
                : await store.PutAsync(target.Key, content, target.Options, cancellationToken);
            if (receipt.Objects is not null)
            {
                receipt.AddObject(await DescribeAsync(target, result, cancellationToken));
            }

            receipt.Add(result);
        }
        finally
        {
            _targets.Return(target);
        }
    }

    public string Describe(in Item item)
    {
        var target = new ObjectTarget();
        Render(target, item);
        return destination.Locate(target.Key.Span);
    }

    public Task ProbeAsync(CancellationToken cancellationToken)
    {
        var (key, options) = planner.Layout.RenderProbe();
        return store.ProbeAsync(key, options, cancellationToken);
    }

    private void Render(ObjectTarget target, in Item item)
    {
        planner.Render(target, item);
        target.Options.ContentType ??= item.Message.IsJson ? "application/json" : "text/plain; charset=utf-8";
    }

    private async ValueTask<WrittenObject> DescribeAsync(ObjectTarget target, Completion result, CancellationToken cancellationToken) =>
        new(target.Key.ToString(), result)
        {
            Size = result.Outcome == Outcome.Stored ? result.Bytes : await store.FindAsync(target.Key, cancellationToken),
            ContentType = target.Options.ContentType,
        };

    private async Task<Completion> StoreLargePayloadAsync(Item item, ObjectTarget target, CancellationToken cancellationToken)
    {
        using var payload = await item.Opener.OpenAsync(SourceAddress.ForS3(item.Message.Pointer), item.Turn, cancellationToken);
        using var decoded = destination.KeepsHeaders ? null : DecodedStream.TryCreate(payload);
        return await store.UploadAsync(target.Key, decoded ?? payload, target.Options, cancellationToken);
    }
}

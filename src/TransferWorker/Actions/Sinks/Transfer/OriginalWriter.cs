using System.Buffers;
using System.Runtime.CompilerServices;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Stores a file's own bytes, unless they have been found there already.</summary>
internal sealed class OriginalWriter(IObjectStore store, Destination destination)
{
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask StreamAsync(ObjectTarget original, SourceStream file, CancellationToken cancellationToken)
    {
        if (original.Result is not null)
        {
            return;
        }

        // With no header to say that they are compressed, the bytes must be plain.
        using var decoded = destination.KeepsHeaders ? null : DecodedStream.TryCreate(file);
        var content = decoded ?? file;
        SetHeaders(original, content);
        original.Result = await store.UploadAsync(original.Key, content, original.Options, cancellationToken);
    }

    /// <summary>A folder keeps no type, so there it follows from the key, as it will when the file is found again.</summary>
    public void SetHeaders(ObjectTarget original, SourceStream content)
    {
        original.Options.ContentType ??= destination.KeepsHeaders
            ? ContentTypes.Choose(content.ContentType, content.Address.Path)
            : ContentTypes.Choose(fromSource: null, original.Key.Span);
        original.Options.ContentEncoding = content.ContentEncoding;
    }

    public async Task PutAsync(ObjectTarget original, ReadOnlySequence<byte> content, CancellationToken cancellationToken)
    {
        original.Result ??= await store.PutAsync(original.Key, content, original.Options, cancellationToken);
    }
}

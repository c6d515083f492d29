using System.Net;
using Storage.Common;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>A bulk request's body, sent from the batch's own memory. Each slice that is written counts as progress.</summary>
internal sealed class BulkContent(List<ReadOnlyMemory<byte>> slices, SilenceTimer silence) : HttpContent
{
    protected override async Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken)
    {
        foreach (var slice in slices)
        {
            await stream.WriteAsync(slice, cancellationToken);
            silence.NoteProgress();
        }
    }

    protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
        SerializeToStreamAsync(stream, context, default);

    protected override bool TryComputeLength(out long length)
    {
        length = 0;
        foreach (var slice in slices)
        {
            length += slice.Length;
        }

        return true;
    }
}

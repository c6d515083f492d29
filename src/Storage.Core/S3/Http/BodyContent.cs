using System.Net;
using Storage.Core.Buffers;

namespace Storage.Core.S3.Http;

/// <summary>Writes a request's body to the connection without copying it, and reports progress to its silence timer.</summary>
internal sealed class BodyContent(S3Request request) : HttpContent
{
    protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken) =>
        request.File is { } file
            ? file.WriteToAsync(stream, request, cancellationToken)
            : WriteBodyAsync(stream, cancellationToken);

    protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
        SerializeToStreamAsync(stream, context, default);

    protected override bool TryComputeLength(out long length)
    {
        length = request.BodyLength;
        return true;
    }

    private async Task WriteBodyAsync(Stream stream, CancellationToken cancellationToken)
    {
        foreach (var segment in request.Body)
        {
            // In slices, so that one large array that goes out slowly does not count as silence.
            for (var at = 0; at < segment.Length; at += Block.Size)
            {
                var slice = segment.Slice(at, Math.Min(Block.Size, segment.Length - at));
                request.BeforePublish?.Invoke();
                await stream.WriteAsync(slice, cancellationToken).ConfigureAwait(false);
                request.Silence.NoteProgress();
            }
        }
    }
}

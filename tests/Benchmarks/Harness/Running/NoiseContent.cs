using System.Net;

namespace Benchmarks.Running;

/// <summary>A file as a request's body, generated as it is sent.</summary>
internal sealed class NoiseContent(int seed, long size) : HttpContent
{
    protected override async Task SerializeToStreamAsync(Stream stream, TransportContext? context)
    {
        foreach (var slice in Noise.Slices(seed, 0, size))
        {
            await stream.WriteAsync(slice);
        }
    }

    protected override bool TryComputeLength(out long length)
    {
        length = size;
        return true;
    }
}

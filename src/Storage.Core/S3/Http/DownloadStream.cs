using System.Runtime.CompilerServices;
using Storage.Common;
using Storage.Core.Buffers;

namespace Storage.Core.S3.Http;

/// <summary>A reply's body. Only time spent waiting in a read counts as silence, so a slow reader never times out.</summary>
internal sealed class DownloadStream(S3Reply reply, S3ClientOptions options, IProgress<long>? progress) : ForwardStream
{
    private readonly Stream _body = reply.OpenBody();
    private readonly SilenceTimer _silence = new(options.TimeProvider);
    private long _total;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
    {
        try
        {
            var token = _silence.Start(options.SilenceTimeout, cancellationToken);
            var read = await _body.ReadAsync(buffer, token).ConfigureAwait(false);
            _total += read;
            progress?.Report(_total);
            return read;
        }
        catch (Exception failure) when (NetworkFailures.Is(failure, cancellationToken))
        {
            throw HttpTransport.ToS3Exception(failure, options.SilenceTimeout);
        }
        finally
        {
            _silence.Stop();
        }
    }

    protected override void Dispose(bool disposing)
    {
        reply.Dispose();
        _silence.Dispose();
        base.Dispose(disposing);
    }
}

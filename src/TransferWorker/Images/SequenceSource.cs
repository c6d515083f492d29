using System.Buffers;
using System.Runtime.InteropServices;
using NetVips;

namespace TransferWorker.Images;

/// <summary>Lets libvips read a download where it lies.</summary>
internal sealed unsafe class SequenceSource : IDisposable
{
    private readonly Lock _lock = new();
    private readonly CancellationToken _cancellationToken;
    private readonly Patch[] _patches;
    private ReadOnlySequence<byte> _whole;
    private ReadOnlySequence<byte> _rest;
    private long _position;

    public SequenceSource(ImageFile file, CancellationToken cancellationToken)
    {
        _whole = file.Bytes;
        _rest = file.Bytes;
        _patches = file.Patches;
        _cancellationToken = cancellationToken;

        // NetVips's own handlers copy through a managed array as large as the read.
        Source.SignalHandlersDisconnectByData(0);
        Source.SignalConnect<ReadSignal>("read", Read);
        Source.SignalConnect<SeekSignal>("seek", Seek);
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate long ReadSignal(nint source, nint buffer, long length, nint data);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate long SeekSignal(nint source, long offset, int origin, nint data);

    public Source Source { get; } = new SourceCustom();

    public void Dispose()
    {
        // Whatever libvips still holds, it reads no more of the blocks.
        lock (_lock)
        {
            _whole = default;
            _rest = default;
        }

        Source.Dispose();
    }

    private long Read(nint source, nint buffer, long length, nint data)
    {
        lock (_lock)
        {
            if (_cancellationToken.IsCancellationRequested)
            {
                return -1;
            }

            var count = (int)Math.Min(Math.Min(length, _rest.Length), int.MaxValue);
            var bytes = new Span<byte>((void*)buffer, count);
            _rest.Slice(0, count).CopyTo(bytes);
            foreach (var patch in _patches)
            {
                patch.Apply(bytes, _position);
            }

            _rest = _rest.Slice(count);
            _position += count;
            return count;
        }
    }

    private long Seek(nint source, long offset, int origin, nint data)
    {
        lock (_lock)
        {
            var position = (SeekOrigin)origin switch
            {
                SeekOrigin.Current => _position + offset,
                SeekOrigin.End => _whole.Length + offset,
                _ => offset,
            };
            if (position < 0)
            {
                return -1;
            }

            _rest = _whole.Slice(Math.Min(position, _whole.Length));
            _position = position;
            return position;
        }
    }
}

using NetVips;

namespace TransferWorker.Images;

/// <summary>Spans some work in libvips, and knows whether an error's text is that work's own.</summary>
/// <remarks>libvips has one error buffer for all threads, and an image that succeeds may leave complaints in it.</remarks>
internal readonly struct ErrorScope : IDisposable
{
    private static readonly Lock Gate = new();
    private static int _open;
    private static long _begun;

    private readonly long _number;
    private readonly bool _beganAlone;

    private ErrorScope(long number, bool beganAlone)
    {
        _number = number;
        _beganAlone = beganAlone;
    }

    public static ErrorScope Begin()
    {
        lock (Gate)
        {
            var isAlone = _open == 0;
            if (isAlone)
            {
                // Making an exception is NetVips's only public way to empty the buffer.
                _ = new VipsException("");
            }

            _open++;
            _begun++;
            return new ErrorScope(_begun, isAlone);
        }
    }

    /// <summary>Null if another image was in work meanwhile, and so may have written or taken the text.</summary>
    public string? TextOf(VipsException error)
    {
        lock (Gate)
        {
            return _beganAlone && _begun == _number ? error.Message : null;
        }
    }

    public void Dispose()
    {
        lock (Gate)
        {
            _open--;
        }
    }
}

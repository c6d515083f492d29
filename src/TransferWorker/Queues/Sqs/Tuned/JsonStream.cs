using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Reads JSON as it arrives, through a small buffer. A member's text that is longer than the buffer comes in pieces.</summary>
/// <param name="bufferSize">It must hold any name.</param>
internal abstract class JsonStream(int bufferSize)
{
    public const int DefaultBufferSize = 16 * 1024;

    // The shared pool keeps its arrays with threads, and loses them whenever an idle process retires one.
    private static readonly ArrayPool<byte> Buffers = ArrayPool<byte>.Create(DefaultBufferSize, maxArraysPerBucket: 64);

    private byte[] _buffer = [];
    private int _start;
    private int _end;
    private long? _unread;
    private JsonReaderState _state;
    private JsonTokenType _lastToken;

    /// <summary>The bytes that have yet to be parsed. Null if the stream's length is unknown.</summary>
    protected long? Remaining => _unread + (_end - _start);

    private bool HasEnded => _unread == 0;

    /// <exception cref="InvalidDataException">The stream is not a JSON object, or its reader refuses it.</exception>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    protected async ValueTask ReadAsync(Stream stream, long? length, CancellationToken cancellationToken)
    {
        (_start, _end, _unread, _state, _lastToken) = (0, 0, length, default, default);
        _buffer = Buffers.Rent(bufferSize);
        try
        {
            do
            {
                var free = Compact();
                var read = await stream.ReadAtLeastAsync(free, free.Length, throwOnEndOfStream: false, cancellationToken);
                _end += read;
                _unread = read < free.Length ? 0 : _unread - read;
                while (!TryParse())
                {
                    await ResumeAsync(cancellationToken);
                }
            }
            while (!HasEnded);
        }
        finally
        {
            Buffers.Return(_buffer);
            _buffer = [];
        }
    }

    /// <summary>Takes one token. False stops the parsing after it, until <see cref="ResumeAsync"/> has ended.</summary>
    protected abstract bool OnToken(ref Utf8JsonReader reader);

    /// <summary>Takes a leading piece of the last named member's text. Its final piece comes as an ordinary token.</summary>
    protected abstract void OnPiece(ref Utf8JsonReader reader);

    protected virtual Task ResumeAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    private Memory<byte> Compact()
    {
        _buffer.AsSpan(_start.._end).CopyTo(_buffer);
        _end -= _start;
        _start = 0;
        return _buffer.AsMemory(_end..bufferSize);
    }

    private bool TryParse()
    {
        try
        {
            return ParseBuffered();
        }
        catch (Exception failure) when (failure is JsonException or InvalidOperationException)
        {
            // The reader's own message could quote a body.
            throw new InvalidDataException("The reply is not valid JSON. It was cut short, or is not from SQS.");
        }
    }

    private bool ParseBuffered()
    {
        var offset = _start;
        var reader = new Utf8JsonReader(_buffer.AsSpan(_start.._end), HasEnded, _state);
        var goesOn = true;
        while (goesOn && reader.Read())
        {
            if (_lastToken == JsonTokenType.None && reader.TokenType != JsonTokenType.StartObject)
            {
                throw new JsonException();
            }

            _lastToken = reader.TokenType;
            _start = offset + (int)reader.BytesConsumed;
            goesOn = OnToken(ref reader);
        }

        _start = offset + (int)reader.BytesConsumed;
        _state = reader.CurrentState;
        if (goesOn && _end - _start == bufferSize)
        {
            TakePiece(_buffer.AsSpan(0, bufferSize));
        }

        return goesOn;
    }

    /// <summary>Passes on the start of a text that fills the buffer, and leaves its rest there as a text of its own.</summary>
    private void TakePiece(Span<byte> unparsed)
    {
        var textStart = unparsed.IndexOf((byte)'"') + 1;
        var length = _lastToken == JsonTokenType.PropertyName && textStart > 0 ? JsonText.FindCut(unparsed[textStart..]) : 0;
        if (length == 0)
        {
            throw new InvalidDataException("The reply holds a name or a list's item that is too long. It is not from SQS.");
        }

        var cut = textStart + length;
        var firstOfRest = unparsed[cut];
        unparsed[cut] = (byte)'"';
        var reader = new Utf8JsonReader(unparsed[(textStart - 1)..(cut + 1)]);
        reader.Read();
        OnPiece(ref reader);

        unparsed[cut] = firstOfRest;
        unparsed[cut - 1] = (byte)'"';
        _start = cut - 1;
    }
}

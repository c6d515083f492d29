using System.Runtime.CompilerServices;
using Microsoft.Win32.SafeHandles;
using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3;
using Storage.Core.S3.Multipart;
using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>
/// A file being read. It reaches its end only if it gave every byte of one unchanged file; otherwise a read throws
/// <see cref="TransferException"/>, so that nothing is published.
/// </summary>
internal abstract class SourceStream(SourceAddress address, ReadLimits settings, TimeProvider clock) : ForwardStream
{
    private const int ResumesWithoutProgress = 3;
    private const long Progress = 1 << 20;

    private readonly SilenceTimer _timer = new(clock);
    private HostGate? _gate;
    private Failure? _failure;
    private Memory<byte> _peeked;
    private long _resumedAt;
    private int _resumesLeft = ResumesWithoutProgress;

    // Waiting spends patience, and bytes earn it back at MinSpeed. So a stall and a trickle both run out of it.
    private TimeSpan _patience = settings.Timeout;

    public SourceAddress Address => address;

    public long? ExpectedLength { get; protected set; }

    public string? ContentType { get; protected set; }

    /// <summary>The coding the bytes have, such as gzip. They are never decoded here.</summary>
    public string? ContentEncoding { get; protected set; }

    public long MaxSize { get; set; } = long.MaxValue;

    /// <summary>The setting that <see cref="MaxSize"/> comes from.</summary>
    public string SizeSetting { get; init; } = "MaxSize";

    /// <summary>The position in the file. A range starts beyond 0.</summary>
    protected long BytesRead { get; set; }

    /// <summary>For a range, the position at which it ends.</summary>
    protected long? RangeEnd { get; init; }

    /// <summary>Whether something identifies this exact file, so that its rest can be asked for.</summary>
    protected virtual bool CanResume => false;

    public ReadLimits Settings => settings;

    public TimeProvider Clock => clock;

    /// <summary>False for a stream that only reads another, which does the watching.</summary>
    protected virtual bool WatchesSpeed => true;

    public void Admit(HostGate gate, long maxSize) => (_gate, MaxSize) = (gate, maxSize);

    /// <summary>If the file lies in the store that <paramref name="client"/> writes to: hangs up, and says what to copy. Reading still works.</summary>
    public virtual CopySource? OfferCopy(S3Client client) => null;

    /// <summary>The open file, if it is a local one, for a reader that verifies by itself that it stays unchanged.</summary>
    public virtual SafeFileHandle? OfferFile() => null;

    /// <summary>If the settings ask for it and the source can do it: hangs up, and gives a way to read parts side by side.</summary>
    public virtual RangeOpener? OfferRanges() => null;

    /// <summary>Reads the file's start into a buffer that stays untouched until those bytes have been read again.</summary>
    public async ValueTask<ReadOnlyMemory<byte>> PeekAsync(Memory<byte> buffer, CancellationToken cancellationToken) =>
        _peeked = buffer[..await ReadAtLeastAsync(buffer, buffer.Length, throwOnEndOfStream: false, cancellationToken)];

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public sealed override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
    {
        if (Math.Min(_peeked.Length, buffer.Length) is > 0 and var again)
        {
            _peeked[..again].CopyTo(buffer);
            _peeked = _peeked[again..];
            return again;
        }

        while (!buffer.IsEmpty)
        {
            try
            {
                var started = clock.GetTimestamp();
                return Account(await ReadSomeAsync(buffer, WatchesSpeed ? _timer.Start(_patience, cancellationToken) : cancellationToken), clock.GetElapsedTime(started));
            }
            catch (Exception exception) when (!cancellationToken.IsCancellationRequested)
            {
                var failure = Explain(exception);
                if (!TrySpendResume(failure))
                {
                    throw new TransferException(_failure = failure);
                }

                _patience = settings.Timeout;
                Disconnect();
            }
            finally
            {
                _timer.Stop();
            }
        }

        return 0;
    }

    /// <summary>Reads on from <see cref="BytesRead"/>, connecting again if <see cref="Disconnect"/> was called.</summary>
    protected abstract ValueTask<int> ReadSomeAsync(Memory<byte> buffer, CancellationToken cancellationToken);

    protected abstract void Disconnect();

    /// <summary>Called at the end of the bytes. Throws if the file is not what it was at the start.</summary>
    protected virtual void VerifyUnchanged()
    {
    }

    protected virtual Failure Explain(Exception exception) => exception switch
    {
        OperationCanceledException => Transient(Reason.Timeout, $"stalled, or stayed under MinSpeed ({settings.MinSpeed} bytes a second), after {BytesRead} bytes."),
        IOException or HttpRequestException => Transient(Reason.Truncated, $"broke off after {BytesRead} bytes. {exception.GetBaseException().Message}"),
        _ => Failure.From(exception, Stage.Source),
    };

    protected Failure Transient(Reason reason, string what) => new(FailureKind.Transient, Stage.Source, reason, $"{address} {what}");

    protected TransferException Changed() => new(Transient(Reason.Changed, "changed while it was being read."));

    protected sealed override void Dispose(bool disposing)
    {
        Disconnect();
        _timer.Dispose();
        Interlocked.Exchange(ref _gate, null)?.Leave(_failure);
        base.Dispose(disposing);
    }

    private int Account(int count, TimeSpan waited)
    {
        BytesRead += count;
        if (BytesRead > ExpectedLength)
        {
            throw Changed();
        }

        if (BytesRead > MaxSize)
        {
            throw TransferException.TooLarge(MaxSize, SizeSetting);
        }

        if (count == 0)
        {
            VerifyUnchanged();
            return BytesRead < ExpectedLength ? throw new EndOfStreamException($"It should have {ExpectedLength}.") : 0;
        }

        var earned = settings.MinSpeed > 0 ? (double)count / settings.MinSpeed : double.PositiveInfinity;
        _patience = TimeSpan.FromSeconds(Math.Clamp((_patience - waited).TotalSeconds + earned, 0, settings.Timeout.TotalSeconds));
        return count;
    }

    private bool TrySpendResume(Failure failure)
    {
        if (BytesRead - _resumedAt >= Progress)
        {
            (_resumedAt, _resumesLeft) = (BytesRead, ResumesWithoutProgress);
        }

        // A timeout has held the worker for long already, so it costs every resume that is left.
        var cost = failure.Reason switch { Reason.Truncated => 1, Reason.Timeout => ResumesWithoutProgress, _ => int.MaxValue };
        var canResume = CanResume && BytesRead != ExpectedLength && cost <= _resumesLeft;
        _resumesLeft -= canResume ? cost : 0;
        return canResume;
    }
}

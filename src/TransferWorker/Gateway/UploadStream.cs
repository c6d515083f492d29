using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using TransferWorker.Model;

namespace TransferWorker.Gateway;

/// <summary>A request's body, or a file in it, as a source. It ends only if its bytes match every checksum that the client sent.</summary>
internal sealed class UploadStream : SourceStream
{
    private readonly GatewayCall _call;
    private readonly Stream _body;
    private readonly ClientChecksums? _checksums;

    /// <param name="call">The request.</param>
    /// <param name="body">Its body, or a section of that. A section is read through the body, which watches the speed.</param>
    /// <param name="path">The name of the file.</param>
    /// <param name="limits">How slow the client may be.</param>
    /// <param name="checksums">Null for a body that is no file itself.</param>
    public UploadStream(GatewayCall call, Stream body, string path, ReadLimits limits, ClientChecksums? checksums)
        : base(call.AddressOf(path), limits, TimeProvider.System, watchesSpeed: body == call.Http.Request.Body)
    {
        _call = call;
        _body = body;
        _checksums = checksums;

        var request = call.Http.Request;
        ExpectedLength = body == request.Body ? request.ContentLength : null;
        Ceiling = request.ContentLength + 1;
    }

    /// <summary>Null until a file has been read to its end.</summary>
    public byte[]? Sha256 { get; private set; }

    public bool HasEnded => Sha256 is not null;

    /// <summary>curl gives any bytes the type of a form.</summary>
    public string? DeclaredType
    {
        init => ContentType = value == "application/x-www-form-urlencoded" ? null : value;
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected override async ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        var read = await _body.ReadAsync(buffer, cancellationToken);
        if (_checksums is not null)
        {
            _checksums.Append(buffer.Span[..read]);
            _call.Metrics.CountBytes(_call.Route.Name, "in", read);
        }

        return read;
    }

    protected override void VerifyUnchanged() => Sha256 ??= _checksums?.Verify();

    protected override Failure Explain(Exception exception) =>
        exception is InvalidDataException or CryptographicException
            ? Transient(Reason.Rejected, exception.Message)
            : base.Explain(exception);

    protected override void Disconnect() => _checksums?.Dispose();
}

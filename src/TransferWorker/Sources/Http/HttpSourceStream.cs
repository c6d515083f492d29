using System.Net;
using Storage.Common;
using Storage.Core.S3;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>A response's body. When it breaks off, the rest is asked for by range, provided a strong validator names this exact file.</summary>
internal sealed class HttpSourceStream : SourceStream, IFileShortcuts
{
    // RFC 9110, 8.8.2.2: a file modified this shortly before it was served may change again within the same second.
    private static readonly TimeSpan SettledAfter = TimeSpan.FromSeconds(60);

    private readonly SourceRequest _request;
    private readonly HttpResponseMessage _first;
    private HttpResponseMessage? _current;
    private Stream? _body;

    private HttpSourceStream(SourceRequest request, HttpResponseMessage response, HttpSourceSettings settings, TimeProvider clock)
        : base(request.Address, settings, clock)
    {
        (_request, _first, _current) = (request, response, response);
        _body = response.Content.ReadAsStream();
        IsChunked = response.RawHeader("Transfer-Encoding") is not null;
        ExpectedLength = IsChunked ? null : response.Content.Headers.ContentLength;
        ContentType = response.RawHeader("Content-Type");
        ContentEncoding = ContentCodings.Normalize(response.RawHeader("Content-Encoding"));
    }

    private HttpSourceStream(HttpSourceStream whole, long offset)
        : base(whole.Address, whole.Limits, whole.Clock) =>
        (_request, _first, ExpectedLength, ContentEncoding, BytesRead) = (whole._request, whole._first, whole.ExpectedLength, whole.ContentEncoding, offset);

    protected override bool CanResume => Validator is not null;

    private bool IsChunked { get; }

    private string? Validator => _first.Headers.ETag is { } etag
        ? etag.IsWeak ? null : etag.Tag
        : _first.Headers.Date - _first.Content.Headers.LastModified >= SettledAfter ? _first.Content.Headers.LastModified!.Value.ToString("r") : null;

    public static HttpSourceStream Open(SourceRequest request, HttpResponseMessage response, HttpSourceSettings settings, TimeProvider clock)
    {
        var stream = new HttpSourceStream(request, response, settings, clock);
        if (stream is { ExpectedLength: null, IsChunked: false } && !settings.AllowUnknownEnd)
        {
            stream.Dispose();
            throw TransferException.Permanent(
                Stage.Source,
                Reason.Unsupported,
                $"{request.Address} sends neither a length nor chunks, so a broken download would look complete. "
                + $"Set Sources.{settings.Name}.AllowUnknownEnd to take that risk.");
        }

        return stream;
    }

    public RangeOpener? TrySwitchToRanges()
    {
        if (Limits.ParallelRanges == 1 || !CanResume || _first.RawHeader("Accept-Ranges") != "bytes")
        {
            return null;
        }

        Disconnect();
        return (offset, length) => new HttpSourceStream(this, offset) { RangeEnd = offset + length };
    }

    protected override ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken) =>
        _body?.ReadAsync(buffer, cancellationToken) ?? new(ResumeAsync(buffer, cancellationToken));

    protected override void Disconnect()
    {
        _current?.Dispose();
        _body = null;
    }

    private async Task<int> ResumeAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        var request = _request.Create(HttpMethod.Get);
        request.Headers.TryAddWithoutValidation("Range", $"bytes={BytesRead}-{RangeEnd - 1}");
        request.Headers.TryAddWithoutValidation("If-Range", Validator);
        _current = await _request.Source.SendAsync(request, Address, cancellationToken);
        if (!ContinuesSameFile(_current))
        {
            // A signed URL that has expired since, or a 404, is for the next whole attempt to judge.
            var refusal = HttpFailures.ForStatus(_current, Address, Clock).Failure;
            throw new TransferException(refusal.Kind == FailureKind.Transient
                ? refusal
                : Transient(Reason.Changed, $"broke off after {BytesRead} bytes, and then changed or would not send the rest."));
        }

        ExpectedLength = _current.Content.Headers.ContentRange!.Length;
        _body = await _current.Content.ReadAsStreamAsync(cancellationToken);
        return await _body.ReadAsync(buffer, cancellationToken);
    }

    // Some servers ignore If-Range, so the reply must show the validator too.
    private bool ContinuesSameFile(HttpResponseMessage response) =>
        response is { StatusCode: HttpStatusCode.PartialContent, Content.Headers.ContentRange: { Length: { } total } range }
        && range.From == BytesRead
        && total == (ExpectedLength ?? total)
        && ContentCodings.Normalize(response.RawHeader("Content-Encoding")) == ContentEncoding
        && (_first.Headers.ETag?.Equals(response.Headers.ETag) ?? _first.Content.Headers.LastModified == response.Content.Headers.LastModified);
}

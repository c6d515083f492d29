using System.Buffers;
using System.Globalization;
using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>One multipart upload at the store, from its creation until it is completed or aborted.</summary>
internal sealed class MultipartUpload
{
    public const int MaxParts = 10_000;

    private const long Mebibyte = 1 << 20;

    // An abort often follows a cancellation, so it cannot use the caller's token.
    private static readonly TimeSpan AbortTimeout = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan CreateGrace = TimeSpan.FromSeconds(2);

    private readonly S3Sender _sender;
    private readonly string _bucket;
    private readonly ObjectKey _key;
    private readonly PutOptions? _options;
    private readonly bool _usesCrc32;
    private readonly PartList _parts = new();

    public MultipartUpload(S3Sender sender, string bucket, ObjectKey key, PutOptions? options, bool usesCrc32)
    {
        _sender = sender;
        _bucket = bucket;
        _key = key;
        _options = options;
        _usesCrc32 = usesCrc32;
    }

    /// <summary>Null before the upload is created, and after it has ended.</summary>
    public string? UploadId { get; set; }

    /// <summary>The part size for an object: the preferred one, or the next whole MiB that fits it in 10,000 parts.</summary>
    public static long PartSizeFor(long? length, long preferred)
    {
        if (length is not { } known || known <= preferred * MaxParts)
        {
            return preferred;
        }

        var mebibytes = ((known - 1) / (MaxParts * Mebibyte)) + 1;
        return mebibytes * Mebibyte;
    }

    /// <summary>The part size for an object whose parts must fit in the pool.</summary>
    public static long PartSizeWithin(BlockPool pool, long? length, long preferred)
    {
        var partSize = PartSizeFor(length, preferred);
        if (partSize > Math.Min(pool.MaxChainLength, S3Rules.MaxPartSize))
        {
            throw new S3Exception(
                0,
                S3Exception.EntityTooLarge,
                $"An object of {length} bytes needs parts of {partSize} bytes. Raise the memory budget to twice that.");
        }

        return partSize;
    }

    /// <summary>Creates the upload, has its parts sent, and sees that it ends either completed or aborted.</summary>
    public async Task<PutResult> RunAsync(Func<Task> sendParts, CancellationToken cancellationToken)
    {
        try
        {
            await CreateDespiteCancellationAsync(cancellationToken).ConfigureAwait(false);
            await sendParts().ConfigureAwait(false);
            return await CompleteAsync(cancellationToken).ConfigureAwait(false);
        }
        catch
        {
            await AbortAsync().ConfigureAwait(false);
            throw;
        }
    }

    public Task<PutResult> RunAsync(long length, long partSize, PartMover sendPart, CancellationToken cancellationToken)
    {
        return RunAsync(SendPartsAsync, cancellationToken);

        Task SendPartsAsync() => ParallelParts.RunAsync(_sender.Options.PartConcurrency, length, partSize, sendPart, cancellationToken);
    }

    public async Task CreateAsync(CancellationToken cancellationToken)
    {
        using var request = _sender.CreateRequest(HttpMethod.Post, _bucket, _key);
        request.Query.Add("uploads", "");
        request.ExpectedRoot = "InitiateMultipartUploadResult";
        ObjectHeaders.AddOptions(request.Headers, _options, _sender.Options.Acl);
        if (_usesCrc32)
        {
            request.Headers.Add("x-amz-checksum-algorithm", "CRC32");
            request.Headers.Add("x-amz-checksum-type", "FULL_OBJECT");
        }

        using var reply = await _sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
        UploadId = reply.Xml!["UploadId"] ?? throw reply.ToException();
    }

    public async Task<UploadedPart> UploadPartAsync(int number, ReadOnlySequence<byte> content, CancellationToken cancellationToken)
    {
        using var request = CreatePartRequest(number);
        var crc32 = _sender.Protection.AttachPayload(request, content);
        return await SendPartAsync(request, number, crc32, cancellationToken).ConfigureAwait(false);
    }

    public async Task<UploadedPart> UploadPartAsync(int number, FileRange content, CancellationToken cancellationToken)
    {
        using var request = CreatePartRequest(number);
        var crc32 = _sender.Protection.AttachPayload(request, content);
        return await SendPartAsync(request, number, crc32, cancellationToken).ConfigureAwait(false);
    }

    public void Add(UploadedPart part) => _parts.Add(part, _options?.Progress);

    public async Task CopyPartAsync(int number, CopySource source, long offset, long length, CancellationToken cancellationToken)
    {
        using var request = CreatePartRequest(number);
        source.AddTo(request.Headers, _sender.Options.ExpectedBucketOwner);
        var range = string.Create(CultureInfo.InvariantCulture, $"bytes={offset}-{offset + length - 1}");
        request.Headers.Add("x-amz-copy-source-range", range);
        request.ExpectedRoot = "CopyPartResult";
        using var reply = await _sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
        var etag = reply.Xml!["ETag"] ?? throw reply.ToException();
        Add(new UploadedPart(number, etag, length, Crc32: 0));
    }

    public async Task<PutResult> CompleteAsync(CancellationToken cancellationToken)
    {
        using var request = CreateRequest(HttpMethod.Post);
        request.ExpectedRoot = "CompleteMultipartUploadResult";
        request.BeforePublish = _options?.BeforePublish;
        PayloadProtection.AttachXml(request, _parts.ToXml(_usesCrc32));
        ObjectHeaders.AddCondition(request.Headers, _options);
        if (_usesCrc32)
        {
            request.Headers.Add("x-amz-checksum-type", "FULL_OBJECT");
            request.Headers.Add("x-amz-checksum-crc32", BodyHasher.FormatCrc32(_parts.TotalCrc32));
            request.Headers.Add("x-amz-mp-object-size", _parts.TotalLength.ToString(CultureInfo.InvariantCulture));
        }

        try
        {
            using var reply = await _sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
            return MarkCompleted(reply.Xml!["ETag"], reply);
        }
        catch (S3Exception failure) when (failure.Code == "PreconditionFailed" && _options is { IfNotExists: true })
        {
            await AbortAsync().ConfigureAwait(false);
            return new PutResult { AlreadyExisted = true };
        }
        catch (S3Exception failure) when (failure.Code == "NoSuchUpload")
        {
            // Either an attempt whose reply was lost completed the upload, or someone aborted it.
            if (await RecoverResultAsync(cancellationToken).ConfigureAwait(false) is { } result)
            {
                return result;
            }

            throw;
        }
    }

    /// <summary>Discards the parts, if the store can be reached. It never throws: the failure that led here matters more.</summary>
    public async Task AbortAsync()
    {
        if (UploadId is null)
        {
            return;
        }

        using var deadline = new CancellationTokenSource(AbortTimeout, _sender.Options.TimeProvider);
        try
        {
            await DiscardAsync(deadline.Token).ConfigureAwait(false);
        }
        catch (Exception)
        {
            // The bucket's lifecycle rule collects what is left.
        }

        UploadId = null;
    }

    public async Task DiscardAsync(CancellationToken cancellationToken)
    {
        using var request = CreateRequest(HttpMethod.Delete);
        using var reply = await _sender.SendAsync(request, acceptedStatus: 404, cancellationToken).ConfigureAwait(false);
    }

    /// <summary>Only the reply names the upload, and one without a name cannot be aborted. So a cancellation waits briefly for it.</summary>
    private async Task CreateDespiteCancellationAsync(CancellationToken cancellationToken)
    {
        cancellationToken.ThrowIfCancellationRequested();
        using var grace = new CancellationTokenSource(Timeout.InfiniteTimeSpan, _sender.Options.TimeProvider);
        using var link = cancellationToken.UnsafeRegister(static source => ((CancellationTokenSource)source!).CancelAfter(CreateGrace), grace);
        try
        {
            await CreateAsync(grace.Token).ConfigureAwait(false);
        }
        catch (Exception) when (cancellationToken.IsCancellationRequested)
        {
            // The cancellation is what the caller must see.
        }

        cancellationToken.ThrowIfCancellationRequested();
    }

    private async ValueTask<UploadedPart> SendPartAsync(S3Request request, int number, uint crc32, CancellationToken cancellationToken)
    {
        using var reply = await _sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
        var part = new UploadedPart(number, reply.Header("ETag")!, request.BodyLength, crc32);
        Add(part);
        return part;
    }

    /// <summary>Marks the upload as completed if the store has an object made of exactly its parts. Otherwise null.</summary>
    private async Task<PutResult?> RecoverResultAsync(CancellationToken cancellationToken)
    {
        using var request = _sender.CreateRequest(HttpMethod.Head, _bucket, _key);
        try
        {
            using var reply = await _sender.SendAsync(request, cancellationToken).ConfigureAwait(false);
            var etag = reply.Header("ETag");
            var isOwnObject = reply.ContentLength == _parts.TotalLength && _parts.MatchesETag(etag);
            return isOwnObject ? MarkCompleted(etag, reply) : null;
        }
        catch (S3Exception)
        {
            return null;
        }
    }

    private PutResult MarkCompleted(string? etag, S3Reply reply)
    {
        UploadId = null;
        return new PutResult { Length = _parts.TotalLength, ETag = etag, VersionId = reply.Header("x-amz-version-id") };
    }

    private S3Request CreatePartRequest(int number)
    {
        var request = CreateRequest(HttpMethod.Put);
        request.Query.Add("partNumber", number.ToString(CultureInfo.InvariantCulture));
        return request;
    }

    private S3Request CreateRequest(HttpMethod method)
    {
        var request = _sender.CreateRequest(method, _bucket, _key);
        var uploadId = UploadId ?? throw new InvalidOperationException("The upload has been completed or aborted.");
        request.Query.Add("uploadId", uploadId);
        return request;
    }
}

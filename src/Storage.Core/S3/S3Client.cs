using System.Buffers;
using Storage.Core.Buffers;
using Storage.Core.S3.Http;
using Storage.Core.S3.Multipart;

namespace Storage.Core.S3;

/// <summary>Moves objects to and from S3 in fixed memory. Create one per store and share it between threads.</summary>
/// <remarks>
/// Every call retries transient failures, and throws <see cref="S3Exception"/> if they last or the store refuses.
/// An upload that fails or is cancelled publishes nothing.
/// </remarks>
public sealed class S3Client : IDisposable
{
    private const long DefaultBudget = 64L << 20;

    private readonly S3Sender _sender;
    private readonly ObjectWriter _writer;
    private readonly ObjectReader _reader;
    private readonly BlockPool _pool;

    /// <summary>Creates a client. Nothing is sent until the first call.</summary>
    /// <param name="options">The store's address, the keys, and the limits.</param>
    public S3Client(S3ClientOptions options)
    {
        ArgumentNullException.ThrowIfNull(options);
        options.Validate();
        _pool = options.Pool ?? new BlockPool(Math.Max(DefaultBudget, 2 * options.PartSize));
        _sender = new S3Sender(options);
        _writer = new ObjectWriter(_sender);
        _reader = new ObjectReader(_sender);
    }

    /// <summary>Stores bytes that are already in memory, without copying them.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="content">The bytes, unchanged until the call completes.</param>
    /// <param name="options">What to store with them.</param>
    /// <param name="cancellationToken">Abandons the upload.</param>
    /// <returns>What the store confirmed.</returns>
    public ValueTask<PutResult> PutAsync(
        string bucket, ObjectKey key, ReadOnlyMemory<byte> content, PutOptions? options = null, CancellationToken cancellationToken = default) =>
        _writer.PutAsync(bucket, key, new ReadOnlySequence<byte>(content), options, cancellationToken);

    /// <summary>Stores a stream from its position to its end, through the pool.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="content">The stream, which stays open. What it throws reaches the caller unchanged.</param>
    /// <param name="length">The bytes it holds, if known. With more or fewer the call throws <see cref="IOException"/>.</param>
    /// <param name="options">What to store with the bytes.</param>
    /// <param name="cancellationToken">Abandons the upload.</param>
    /// <returns>What the store confirmed.</returns>
    public ValueTask<PutResult> UploadAsync(
        string bucket, ObjectKey key, Stream content, long? length = null, PutOptions? options = null, CancellationToken cancellationToken = default)
    {
        ArgumentNullException.ThrowIfNull(content);
        ArgumentOutOfRangeException.ThrowIfNegative(length ?? 0, nameof(length));
        length ??= content.CanSeek ? Math.Max(0, content.Length - content.Position) : null;
        return _writer.UploadAsync(bucket, key, content, length, _pool, options, cancellationToken);
    }

    /// <summary>Opens an object for reading. A missing one throws, with the code <c>NoSuchKey</c>.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="options">A version, range or condition.</param>
    /// <param name="cancellationToken">Ends the wait for the reply's headers.</param>
    /// <returns>The download, to be disposed.</returns>
    public ValueTask<S3Download> GetAsync(string bucket, ObjectKey key, GetOptions options = default, CancellationToken cancellationToken = default) =>
        _reader.GetAsync(bucket, key, options, cancellationToken);

    /// <summary>Describes an object. Without <c>s3:ListBucket</c>, S3 answers 403 for a missing one, and that throws.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="options">A version or condition.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>The description, or null if there is no such object or bucket.</returns>
    public ValueTask<ObjectInfo?> HeadAsync(string bucket, ObjectKey key, GetOptions options = default, CancellationToken cancellationToken = default) =>
        _reader.HeadAsync(bucket, key, options, cancellationToken);

    /// <summary>Deletes an object. One that does not exist is no error.</summary>
    /// <param name="bucket">The bucket's name.</param>
    /// <param name="key">The object's key.</param>
    /// <param name="cancellationToken">Ends the call.</param>
    /// <returns>A task that completes once the store has confirmed.</returns>
    public async ValueTask DeleteAsync(string bucket, ObjectKey key, CancellationToken cancellationToken = default)
    {
        using var request = _sender.CreateRequest(HttpMethod.Delete, bucket, key);
        (await _sender.SendAsync(request, 0, cancellationToken).ConfigureAwait(false)).Dispose();
    }

    /// <summary>Closes the connections, and the pool if it is the client's own.</summary>
    public void Dispose()
    {
        _sender.Dispose();
        if (_sender.Options.Pool is null)
        {
            _pool.Dispose();
        }
    }

    internal Task<PutResult> CopyAsync(CopySource source, string bucket, ObjectKey key, PutOptions options, CancellationToken cancellationToken) =>
        new ObjectCopier(_sender).CopyAsync(source, bucket, key, options, cancellationToken);

    /// <summary>Starts an upload and aborts it: that needs the right to write, yet leaves no object and raises no event.</summary>
    internal async Task ProbeWriteAsync(string bucket, ObjectKey key, PutOptions options, CancellationToken cancellationToken)
    {
        var upload = new MultipartUpload(_sender, bucket, key, options, _sender.Protection.UsesCrc32);
        await upload.CreateAsync(cancellationToken).ConfigureAwait(false);
        await upload.AbortAsync().ConfigureAwait(false);
    }
}

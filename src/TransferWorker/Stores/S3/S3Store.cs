using System.Buffers;
using System.Runtime.CompilerServices;
using Storage.Core.S3;
using TransferWorker.Model;

namespace TransferWorker.Stores.S3;

/// <summary>One bucket.</summary>
internal sealed class S3Store(string bucket, S3Clients clients, S3Defaults defaults) : IObjectStore
{
    private readonly S3Client _client = clients.For(bucket);
    private readonly S3StoreSettings _settings = clients.SettingsFor(bucket);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<Completion> PutAsync(ReadOnlyMemory<char> key, ReadOnlySequence<byte> content, PutOptions options, CancellationToken cancellationToken)
    {
        try
        {
            return await IsSkippedByLookingAsync(key, options, cancellationToken)
                ? Completion.Skipped
                : ToCompletion(await _client.PutAsync(bucket, new(key), content, options, cancellationToken));
        }
        catch (Exception exception) when (exception is S3Exception or ArgumentException)
        {
            throw Explain(exception);
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<Completion> UploadAsync(ReadOnlyMemory<char> key, SourceStream content, PutOptions options, CancellationToken cancellationToken)
    {
        try
        {
            if (await IsSkippedByLookingAsync(key, options, cancellationToken))
            {
                return Completion.Skipped;
            }

            if (content.ExpectedLength > defaults.PartSize && await TryShortcutAsync(key, content, options, cancellationToken) is { } result)
            {
                return ToCompletion(result);
            }

            return ToCompletion(await _client.UploadAsync(bucket, new(key), content, content.ExpectedLength, options, cancellationToken));
        }
        catch (Exception exception) when (exception is S3Exception or ArgumentException)
        {
            throw Explain(exception);
        }
    }

    public async ValueTask<long?> FindAsync(ReadOnlyMemory<char> key, CancellationToken cancellationToken)
    {
        try
        {
            return await _client.HeadAsync(bucket, new(key), default, cancellationToken) is { } info ? info.Length ?? 0 : null;
        }
        catch (S3Exception error)
        {
            // Without s3:ListBucket a missing object is a 403. The write's own condition, and its reply, will tell.
            return error.StatusCode is 400 or 403 ? null : throw Explain(error);
        }
    }

    public bool SharesServiceWith(SourceAddress source) => source.Scheme == SourceAddress.S3Scheme && clients.For(source.Host) == _client;

    public async Task ProbeAsync(string key, PutOptions options, CancellationToken cancellationToken)
    {
        try
        {
            await _client.ProbeWriteAsync(bucket, key, options, cancellationToken);
        }
        catch (S3Exception error)
        {
            throw Explain(error);
        }
    }

    private static Completion ToCompletion(PutResult result) => result.AlreadyExisted ? Completion.Skipped : Completion.Stored(result.Length);

    /// <summary>For a store without conditional writes: looks just before writing, and drops the condition.</summary>
    private async ValueTask<bool> IsSkippedByLookingAsync(ReadOnlyMemory<char> key, PutOptions options, CancellationToken cancellationToken)
    {
        if (_settings.ConditionalWrites || !options.IfNotExists)
        {
            return false;
        }

        options.IfNotExists = false;
        return await FindAsync(key, cancellationToken) is not null;
    }

    /// <summary>The ways to move a large file that beat reading it from start to end. Null if its source offers none.</summary>
    private async Task<PutResult?> TryShortcutAsync(ReadOnlyMemory<char> key, SourceStream content, PutOptions options, CancellationToken cancellationToken)
    {
        var length = content.ExpectedLength!.Value;
        if (content.Shortcuts?.TrySwitchToCopy(_client) is { } source && await TryCopyAsync(source, key, options, cancellationToken) is { } copied)
        {
            return copied;
        }

        try
        {
            return content.Shortcuts?.LocalFile is { } file ? await _client.UploadFileAsync(bucket, new(key), file, 0, length, options, cancellationToken)
                : content.Shortcuts?.TrySwitchToRanges() is { } ranges ? await _client.UploadRangesAsync(bucket, new(key), ranges, length, content.Limits.ParallelRanges, options, cancellationToken)
                : null;
        }
        catch (IOException unreadable)
        {
            throw TransferException.Transient(Stage.Source, Reason.Changed, $"{content.Address}: {unreadable.Message}");
        }
    }

    /// <summary>Null if the store refuses. Streaming then either works, or shows whether the source or the destination is at fault.</summary>
    private async Task<PutResult?> TryCopyAsync(CopySource source, ReadOnlyMemory<char> key, PutOptions options, CancellationToken cancellationToken)
    {
        try
        {
            return await _client.CopyAsync(source, bucket, new(key), options, cancellationToken);
        }
        catch (S3Exception error) when (!error.IsTransient)
        {
            return null;
        }
    }

    // The client throws ArgumentException for metadata and tags that are over S3's limits.
    private TransferException Explain(Exception exception) =>
        exception is S3Exception error ? new(S3WriteFailures.Explain(error, bucket)) : TransferException.BadMessage(exception.Message);
}

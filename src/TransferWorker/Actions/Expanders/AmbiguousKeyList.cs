using System.Runtime.CompilerServices;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Sources.S3;

namespace TransferWorker.Actions.Expanders;

/// <summary>
/// An EventBridge key that names one object if it is decoded and another if not. The store and the event's size and ETag decide.
/// </summary>
/// <remarks>The decoded reading is null if the route's <c>Include</c> or <c>Exclude</c> leaves it out.</remarks>
internal sealed class AmbiguousKeyList(Item? decoded, Item raw, S3Event record, IS3Clients clients) : IItemList
{
    public int MaxConcurrency => 1;

    public async IAsyncEnumerable<Item> ListAsync([EnumeratorCancellation] CancellationToken cancellationToken)
    {
        foreach (var item in await ChooseAsync(cancellationToken))
        {
            yield return item;
        }
    }

    public string Describe(ListFailure failure) => failure.Failure.Detail;

    private async Task<Item[]> ChooseAsync(CancellationToken cancellationToken)
    {
        var rawInfo = await FindAsync(raw.Address!, cancellationToken);
        if (decoded is not { } first)
        {
            return rawInfo is null ? [] : [raw];
        }

        return rawInfo is null ? [first] : Choose(first, await FindAsync(first.Address!, cancellationToken), rawInfo);
    }

    private Item[] Choose(Item first, ObjectInfo? decodedInfo, ObjectInfo rawInfo)
    {
        // One that stands alone is taken even if it differs from the event: it may have been written again since.
        if (decodedInfo is null)
        {
            return [raw];
        }

        if (record is { Size: null, ETag: null })
        {
            return [first];
        }

        return (Matches(decodedInfo), Matches(rawInfo)) switch
        {
            (true, false) => [first],
            (false, true) => [raw],

            // Twins cannot be told apart, and storing both loses neither.
            (true, true) => [first, raw],
            _ => throw TransferException.Permanent(
                Stage.Source,
                Reason.Changed,
                $"The event may mean {first.Address} or {raw.Address}, and neither has its size and ETag any more. "
                + "Set EventKeys to 'encoded' or 'raw', as your events are written."),
        };
    }

    private bool Matches(ObjectInfo info)
    {
        var hasSize = record.Size is null || record.Size == info.Length;
        var hasETag = record.ETag is null || record.ETag.AsSpan().Trim('"').SequenceEqual(info.ETag.AsSpan().Trim('"'));
        return hasSize && hasETag;
    }

    private async Task<ObjectInfo?> FindAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        try
        {
            var options = new GetOptions { VersionId = address.VersionId };
            return await clients.For(address.Host).HeadAsync(address.Host, address.Path, options, cancellationToken);
        }
        catch (S3Exception refusal) when (refusal.StatusCode is 400 or 403)
        {
            // Without s3:ListBucket a missing object is a 403. If both are refused, opening the first says why.
            return null;
        }
        catch (S3Exception failure)
        {
            throw new TransferException(S3ReadFailures.Explain(failure, address));
        }
    }
}

using System.Runtime.CompilerServices;
using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Actions;

/// <summary>Opens files for one route: those that the allow-list allows, up to the route's <c>MaxSize</c>.</summary>
internal sealed class RouteOpener(RouteSettings route, AllowList allowList, OutputArea? area, BufferShare buffers) : IFileOpener
{
    private const string EncodingRemedy = " If Source puts a name into the URL, write it as {name|url}: '%', '#' and '?' mean something there.";

    private readonly bool _buildsUrlFromNames = BuildsUrlFromNames(route.Source.ToString());

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<SourceStream> OpenAsync(SourceAddress address, ITurn? turn, CancellationToken cancellationToken)
    {
        try
        {
            return LimitSize(await allowList.Require(address).OpenAsync(address, turn, buffers, cancellationToken));
        }
        catch (TransferException exception) when (MayBeOfDestination(exception.Failure, address))
        {
            throw new TransferException(exception.Failure with { MayBeOfDestination = true });
        }
        catch (TransferException exception) when (MayBeUnencodedName(exception.Failure, address))
        {
            throw new TransferException(exception.Failure with { Detail = exception.Failure.Detail + EncodingRemedy });
        }
    }

    /// <summary>A placeholder that the template starts with is a whole URL, or the start of one. A later one is a part of it.</summary>
    private static bool BuildsUrlFromNames(string source) =>
        source.LastIndexOf('{') > 0 && !source.Contains("|url", StringComparison.OrdinalIgnoreCase);

    private SourceStream LimitSize(SourceStream file)
    {
        file.MaxSize = route.MaxSize;
        if (file.ExpectedLength > route.MaxSize)
        {
            file.Dispose();
            throw TransferException.TooLarge(route.MaxSize);
        }

        return file;
    }

    // An S3 key is taken literally, and needs no encoding.
    private bool MayBeUnencodedName(Failure failure, SourceAddress address) =>
        _buildsUrlFromNames && failure.Reason == Reason.NotFound && address.Scheme != SourceAddress.S3Scheme;

    private bool MayBeOfDestination(Failure failure, SourceAddress address) =>
        failure is { Kind: FailureKind.Deferred, Line: null, Reason: not Reason.Throttled }
        && area is not null
        && area.SharesServiceWith(address);
}

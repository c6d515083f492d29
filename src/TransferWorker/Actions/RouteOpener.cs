using System.Runtime.CompilerServices;
using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Actions;

/// <summary>Opens files for one route: those that the allow-list allows, up to the route's <c>MaxSize</c>.</summary>
internal sealed class RouteOpener(AllowList allowList, long maxSize, OutputArea? area) : IFileOpener
{
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        try
        {
            return await allowList.Require(address).OpenAsync(address, maxSize, cancellationToken);
        }
        catch (TransferException exception) when (IsOutageOfDestination(exception.Failure, address))
        {
            throw new TransferException(exception.Failure with { Kind = FailureKind.Outage });
        }
    }

    private bool IsOutageOfDestination(Failure failure, SourceAddress address) =>
        failure is { Kind: FailureKind.Deferred, Reason: not Reason.Busy } && area is not null && area.SharesServiceWith(address);
}

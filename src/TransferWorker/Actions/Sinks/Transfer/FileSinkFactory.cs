using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Images;

namespace TransferWorker.Actions.Sinks.Transfer;

internal sealed class FileSinkFactory(BlockPool pool, ImageRenderer renderer, IServiceProvider services)
{
    public FileSink Create(ObjectSettings settings)
    {
        var store = settings.Destination.CreateStore(services);
        var originals = new OriginalWriter(store, settings.Destination);
        var images = settings.Images.Renditions.Count == 0 ? null : new ImageWriter(settings.Images, originals, store, pool, renderer);
        return new FileSink(settings.Destination, store, new FilePlanner(settings), originals, images);
    }
}

using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Archive;

/// <summary>Gives a message that is archived its key and options, and refuses one that the route must not store.</summary>
internal sealed class MessagePlanner(RouteSettings route, ObjectLayout layout, OutputArea area)
{
    public ObjectLayout Layout => layout;

    public void Render(ObjectTarget target, in Item item)
    {
        var message = item.Message;
        foreach (var record in message.Events)
        {
            area.RefuseEvent(record.Bucket, record.GetKey(route.EventKeys));
        }

        if ((item.Element?.Json ?? message.Body).Length > route.MaxSize)
        {
            throw TransferException.TooLarge(route.MaxSize);
        }

        layout.Render(target, item);
        item.Keys?.Claim(target.Key.Span, item, isUniquePerPath: false);
        if (message.Pointer != default)
        {
            area.RefuseOverwrite(SourceAddress.ForS3(message.Pointer), target);
        }
    }
}

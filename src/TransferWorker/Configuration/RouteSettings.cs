using Storage.Core.Keys;
using TransferWorker.Hosting;
using TransferWorker.Messages;
using TransferWorker.Pipeline;
using TransferWorker.Stores;

namespace TransferWorker.Configuration;

internal sealed record RouteSettings(
    string Name,
    QueueLocation Queue,
    QueueLocation? DeadLetterQueue,
    ActionKind Action,
    TextTemplate Source,
    Destination Destination,
    ObjectSettings Object,
    long MaxSize,
    EventKeys EventKeys,
    DeliveryPolicy Policy)
{
    private const long LargestObject = 50_000L << 30;

    public static RouteSettings? Read(Section section)
    {
        var queue = section.Required("Queue", text => Locations.Queue(text, section), "Give an SQS queue's URL, or a folder.");
        var deadLetters = section.Get("DeadLetterQueue", text => Locations.Queue(Locations.NotABareName(text, queue, "the queue's URL"), section));
        var action = section.Required(
            "Action",
            text => Section.Choose(text, [.. Registry.Actions.Select(kind => (kind.Name, kind))]),
            $"The choices are {string.Join(", ", Registry.Actions.Select(kind => kind.Name))}.");
        var source = section.Get("Source", text => new TextTemplate(text), new TextTemplate("{url}"));
        var destination = section.Required(
            "Destination", text => Locations.Destination(Locations.NotABareName(text, queue, $"s3://{text}"), section), "Give s3://bucket/prefix, or a folder.");
        var stored = ObjectSettings.Read(section);
        var maxSize = section.Size("MaxSize", LargestObject, 1, LargestObject);
        var eventKeys = section.Choice("EventKeys", EventKeys.Auto, ("auto", EventKeys.Auto), ("encoded", EventKeys.Encoded), ("raw", EventKeys.Raw));
        var policy = ReadPolicy(section);

        if (deadLetters is not null && deadLetters == queue)
        {
            section.Report("DeadLetterQueue", "It is the route's own Queue. Give another.");
        }

        if (FileValueIn([source]) is { } circular)
        {
            section.Report("Source", $"{circular} is cut from the source, so it cannot name the source.");
        }

        if (action is { ReadsFiles: false } && section.Has("Source"))
        {
            section.Report("Source", $"The {action.Name} action reads no file. Remove Source, or use 'Action: transfer'.");
        }

        if (action is { ReadsFiles: false } && FileValueIn(stored?.Templates ?? []) is { } absent)
        {
            section.Report("Action", $"The {action.Name} action reads no file, so {absent} has no value. Use {{$id}} or a field of the message.");
        }

        return queue is null || action is null || destination is null || stored is null
            ? null
            : new RouteSettings(section.Name, queue, deadLetters, action, source, destination, stored, maxSize, eventKeys, policy);
    }

    private static string? FileValueIn(IEnumerable<TextTemplate> templates) =>
        templates.SelectMany(template => template.Placeholders).FirstOrDefault(placeholder => placeholder.Source >= ValueSource.Path)?.Text;

    private static DeliveryPolicy ReadPolicy(Section section)
    {
        var defaults = new DeliveryPolicy();
        var retryDelay = section.Duration("RetryDelay", defaults.RetryDelay, 1, 6 * 3600);
        return new DeliveryPolicy
        {
            MaxAttempts = section.Integer("MaxAttempts", defaults.MaxAttempts, 1, 1000),
            RetryDelay = retryDelay,
            MaxRetryDelay = section.Duration("MaxRetryDelay", retryDelay > defaults.MaxRetryDelay ? retryDelay : defaults.MaxRetryDelay, retryDelay.TotalSeconds, 6 * 3600),
            VisibilityTimeout = section.Duration("VisibilityTimeout", defaults.VisibilityTimeout, 3, 3600),
            PollWait = section.Duration("PollWait", defaults.PollWait, 1, 20),
        };
    }
}

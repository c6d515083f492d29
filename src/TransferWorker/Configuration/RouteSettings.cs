using Storage.Core.Keys;
using TransferWorker.Hosting;
using TransferWorker.Messages;
using TransferWorker.Pipeline;
using TransferWorker.Sources.Folders;

namespace TransferWorker.Configuration;

internal sealed record RouteSettings(
    string Name,
    QueueLocation? Queue,
    QueueLocation? DeadLetterQueue,
    ActionKind Action,
    TextTemplate Source,
    FileFilter Files,
    OutputSettings Output,
    long MaxSize,
    EventKeys EventKeys,
    DeliveryPolicy Policy)
{
    private const long LargestObject = 50_000L << 30;

    public static RouteSettings? Read(Section section, bool isServed)
    {
        var queue = isServed
            ? section.Get("Queue", text => Locations.Queue(text, section))
            : section.Required("Queue", text => Locations.Queue(text, section), "Give an SQS queue's URL or a folder, or list the route under a client of the Gateway.");
        var deadLetters = section.Get("DeadLetterQueue", text => Locations.Queue(Locations.NotABareName(text, queue, "the queue's URL"), section));
        var action = section.Required(
            "Action",
            text => Section.Choose(text, [.. Registry.Actions.Select(kind => (kind.Name, kind))]),
            $"The choices are {string.Join(", ", Registry.Actions.Select(kind => kind.Name))}.");
        var source = section.Get("Source", text => new TextTemplate(text), new TextTemplate("{url}"));
        var files = new FileFilter(ReadGlobs(section, "Include"), ReadGlobs(section, "Exclude"));
        var output = (action?.ReadOutput ?? ObjectSettings.ReadForFiles)(section, queue);
        var maxSize = section.Size("MaxSize", LargestObject, 1, LargestObject);
        var eventKeys = section.Choice("EventKeys", EventKeys.Auto, ("auto", EventKeys.Auto), ("encoded", EventKeys.Encoded), ("raw", EventKeys.Raw));
        var policy = ReadPolicy(section);

        if (deadLetters is not null && (deadLetters == queue || !section.Has("Queue")))
        {
            section.Report("DeadLetterQueue", queue is null ? "It needs a Queue." : "It is the route's own Queue. Give another.");
        }

        if (FileValueIn(source) is { } circular)
        {
            section.Report("Source", $"{circular} is cut from the source, so it cannot name the source.");
        }

        foreach (var name in ((string[])["Source", "Include", "Exclude"]).Where(name => action is { ReadsFiles: false } && section.Has(name)))
        {
            section.Report(name, $"The {action!.Name} action reads no file. Remove {name}, or use 'Action: transfer'.");
        }

        return action is null || output is null ? null : new(section.Name, queue, deadLetters, action, source, files, output, maxSize, eventKeys, policy);
    }

    /// <summary>The first placeholder that is cut from a file's path.</summary>
    public static string? FileValueIn(TextTemplate template) => template.Placeholders.FirstOrDefault(placeholder => placeholder.Source >= ValueSource.Path)?.Text;

    private static Glob[] ReadGlobs(Section section, string name)
    {
        var patterns = section.List(name);
        if (patterns.Any(pattern => pattern.AsSpan().ContainsAny("{}[]\\") || pattern.StartsWith('!')))
        {
            section.Report(name, "A pattern knows '*', '?', '**' and '/'. List alternatives one by one, as in [\"*.jpg\", \"*.png\"].");
        }

        return [.. patterns.Select(pattern => new Glob(pattern))];
    }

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

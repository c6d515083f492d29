using Storage.Core.Keys;
using Storage.Core.S3;
using TransferWorker.Actions.Sinks.Objects;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>A partition is the text that all rows of an object have in common: its key and, if they vary, its headers' values.</summary>
internal sealed class Partitions(ObjectSettings settings)
{
    // No key has it, and so no value that varies.
    private const char Separator = '\0';

    private readonly OptionsRenderer _options = new(settings);
    private readonly bool _headersVary = settings.HeaderTemplates.Any(template => template.Constant is null);

    public ReadOnlySpan<char> Identify(ObjectTarget target) => _headersVary ? JoinWithHeaders(target) : target.Key.Span;

    public (string Key, PutOptions Options) Restore(string partition)
    {
        var options = new PutOptions { Metadata = [], Tags = [] };
        if (!_headersVary)
        {
            _options.Render(options, default);
            return (partition, options);
        }

        var values = new Queue<string>(partition.Split(Separator));
        var key = values.Dequeue();
        _options.SetFixed(options);
        options.ContentType = values.Dequeue() is { Length: > 0 } type ? type : null;
        options.CacheControl = values.Dequeue() is { Length: > 0 } control ? control : null;
        Fill(options.Metadata, settings.Metadata, values);
        Fill(options.Tags, settings.Tags, values);
        return (key, options);
    }

    private static void Fill(Dictionary<string, string> pairs, KeyValuePair<string, TextTemplate>[] templates, Queue<string> values)
    {
        foreach (var (name, _) in templates)
        {
            if (values.Dequeue() is { Length: > 0 } value)
            {
                pairs[name] = value;
            }
        }
    }

    private string JoinWithHeaders(ObjectTarget target)
    {
        var options = target.Options;
        List<string?> values = [target.Key.ToString(), options.ContentType, options.CacheControl];
        foreach (var (name, _) in settings.Metadata)
        {
            values.Add(options.Metadata!.GetValueOrDefault(name));
        }

        foreach (var (name, _) in settings.Tags)
        {
            values.Add(options.Tags!.GetValueOrDefault(name));
        }

        return string.Join(Separator, values);
    }
}

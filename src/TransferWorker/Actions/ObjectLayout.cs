using System.Text;
using Storage.Common;
using Storage.Core.Keys;
using Storage.Core.S3;
using TransferWorker.Configuration;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Stores;

namespace TransferWorker.Actions;

/// <summary>Renders a route's templates into the key and the options of an object.</summary>
internal sealed class ObjectLayout(ObjectSettings settings)
{
    // The part of every key that no message can change.
    private readonly string _fixedStart = settings.Destination.Prefix + settings.Key.Text.LiteralStart;

    public bool ReadsJson { get; } = settings.Templates.Any(template => template.ReadsJson);

    /// <summary>Whether the key holds a file's whole path, unfiltered, and nothing else that differs between files.</summary>
    public bool GivesEachFileItsOwnKey =>
        settings.Key.Text.Placeholders.Where(placeholder => placeholder.Source >= ValueSource.Path).ToList() is [{ Source: ValueSource.Path or ValueSource.Relative, Filters: [], DateFormat: null }]
        && !settings.Key.Text.Segments.Any(parts => parts.Length > 1 && parts.Any(part => part.Placeholder?.Filters.Any(filter => filter.Kind == FilterKind.Optional) == true));

    public Destination Destination => settings.Destination;

    public static string RenderText(TextTemplate template, string setting, in TemplateInput input)
    {
        if (template.Constant is { } constant)
        {
            return constant;
        }

        var text = new TextBuilder(stackalloc char[512]);
        var error = template.AppendTo(ref text, input);
        var rendered = error.Problem == TemplateProblem.None ? text.ToString() : null;
        text.Dispose();
        return rendered ?? throw Explain(setting, error, input);
    }

    /// <summary>Templates stop reading at their last field, so only this notices a body that was cut short after it.</summary>
    public static void RequireJson(MessageContent content)
    {
        if (!content.IsJson)
        {
            throw TransferException.BadMessage($"{new TemplateError(TemplateProblem.InvalidJson)} The route's templates read its fields.");
        }
    }

    /// <summary>Whether a key of this layout could be one of the other's.</summary>
    public bool Overlaps(ObjectLayout other) => Overlap(_fixedStart, other._fixedStart);

    public Task ProbeAsync(IObjectStore store, CancellationToken cancellationToken) =>
        store.ProbeAsync($"{_fixedStart}transfer-worker-probe", WithFixedOptions(new PutOptions()), cancellationToken);

    public void Render(ObjectTarget target, in TemplateInput input)
    {
        RenderKey(target, input);
        target.Result = null;
        var options = WithFixedOptions(target.Options);
        options.IfNotExists = settings.IfExists == IfExists.Skip;
        options.ContentEncoding = null;
        options.ContentType = RenderHeader(settings.ContentType, "ContentType", input);
        options.CacheControl = RenderHeader(settings.CacheControl, "CacheControl", input);
        RenderPairs(settings.Metadata, "Metadata", input, options.Metadata!);
        RenderPairs(settings.Tags, "Tags", input, options.Tags!);
    }

    /// <summary>An event for an object where this route writes may be the route's own doing, and acting on it would never end.</summary>
    public void RefuseLoop(string? bucket, string? key)
    {
        if (bucket is not null && bucket == Destination.Bucket && key?.StartsWith(_fixedStart, StringComparison.Ordinal) == true)
        {
            throw TransferException.Permanent(
                Stage.Message,
                Reason.Loop,
                $"The event is for an object under s3://{bucket}/{_fixedStart}, where this route writes, so the route would feed itself. "
                + "Give Destination a prefix that the bucket's notifications do not cover.");
        }
    }

    /// <summary>A listing of such a folder could meet this route's own output, and never end.</summary>
    public void RefuseLoop(SourceAddress folder)
    {
        var own = folder.Scheme == "s3" ? (folder.Host == Destination.Bucket ? _fixedStart : null)
            : folder.Scheme == "file" && Destination.Folder is { } local ? $"{local.Replace('\\', '/').Trim('/')}/{_fixedStart}"
            : null;
        if (own is not null && Overlap(own, folder.Path))
        {
            throw TransferException.Permanent(Stage.Message, Reason.Loop, $"{folder} overlaps {Destination.Locate(_fixedStart.AsMemory())}, where this route writes. Keep the two apart.");
        }
    }

    private static bool Overlap(string start, string other) => start.StartsWith(other, StringComparison.Ordinal) || other.StartsWith(start, StringComparison.Ordinal);

    private static TransferException Explain(string setting, TemplateError error, in TemplateInput input) =>
        TransferException.BadMessage($"{setting}: {error}{(input.JsonIsPartial ? " Fields are read from the first 1 MiB of a pointer's payload." : "")}");

    private static string? RenderHeader(TextTemplate? template, string setting, in TemplateInput input) =>
        template is null || RenderText(template, setting, input) is not { Length: > 0 } value ? null
        : value.Length <= 1024 && HeaderText.IsValue(value) ? value
        : throw TransferException.BadMessage($"{setting}: the value must be at most 1,024 printable ASCII characters.");

    private static void RenderPairs(KeyValuePair<string, TextTemplate>[] templates, string setting, in TemplateInput input, Dictionary<string, string> pairs)
    {
        pairs.Clear();
        foreach (var (name, template) in templates)
        {
            if (RenderText(template, setting, input) is { Length: > 0 } value)
            {
                pairs[name] = value;
            }
        }
    }

    private PutOptions WithFixedOptions(PutOptions options)
    {
        (options.StorageClass, options.Encryption, options.KmsKeyId) = (settings.StorageClass, settings.Encryption, settings.KmsKeyId);
        return options;
    }

    private void RenderKey(ObjectTarget target, in TemplateInput input)
    {
        var prefix = Destination.Prefix;
        prefix.CopyTo(target.KeyBuffer);
        if (!settings.Key.TryRender(input, target.KeyBuffer.AsSpan(prefix.Length), out var length, out var error))
        {
            throw Explain("Key", error, input);
        }

        target.Key = target.KeyBuffer.AsMemory(0, prefix.Length + length);
        if (Encoding.UTF8.GetByteCount(target.Key.Span) > KeyTemplate.MaxKeyLength)
        {
            throw Explain("Key", new TemplateError(TemplateProblem.TooLong), input);
        }
    }
}

using Storage.Common;
using Storage.Core.Keys;
using Storage.Core.S3;
using TransferWorker.Stores;

namespace TransferWorker.Configuration;

internal enum IfExists
{
    Overwrite,
    Skip,
}

/// <summary>The settings of a route that describe each object it writes.</summary>
internal sealed record ObjectSettings : OutputSettings
{
    public required Destination Destination { get; init; }

    public required KeyTemplate Key { get; init; }

    public required IfExists IfExists { get; init; }

    public required TextTemplate? ContentType { get; init; }

    public required TextTemplate? CacheControl { get; init; }

    public required KeyValuePair<string, TextTemplate>[] Metadata { get; init; }

    public required KeyValuePair<string, TextTemplate>[] Tags { get; init; }

    public required string? StorageClass { get; init; }

    public required ServerSideEncryption Encryption { get; init; }

    public required string? KmsKeyId { get; init; }

    public ImageSettings Images { get; init; } = new([], 0, true);

    public IEnumerable<TextTemplate> Templates =>
        Metadata.Concat(Tags).Select(pair => pair.Value).Concat([Key.Text, ContentType, CacheControl]).OfType<TextTemplate>();

    public override string Description => $"{(Destination.Folder is null ? "" : "the folder ")}{Destination}";

    public override string? Warning => Destination.Folder is not null && (Templates.Count() > 1 || StorageClass is not null || Encryption != ServerSideEncryption.BucketDefault)
        ? "a folder keeps only the bytes. Type, metadata, tags, storage class and encryption apply to S3 destinations."
        : null;

    public static ObjectSettings? ReadForMessages(Section section, QueueLocation? queue)
    {
        var settings = Read(section, queue);
        if (settings?.Templates.Select(RouteSettings.FileValueIn).FirstOrDefault(value => value is not null) is { } absent)
        {
            section.Report("Action", $"The archive action reads no file, so {absent} has no value. Use {{$id}} or a field of the message.");
        }

        return settings;
    }

    public static ObjectSettings? ReadForFiles(Section section, QueueLocation? queue)
    {
        var (settings, images) = (Read(section, queue), ImageSettings.Read(section));
        if (images.Renditions.Select(rendition => rendition.Key).Append(settings?.Key).CountBy(key => $"{key}").FirstOrDefault(key => key.Value > 1).Key is { } shared)
        {
            section.Report("Renditions", $"The key \"{shared}\" is used twice, so one object would replace the other. Give each its own.");
        }

        return settings is null ? null : settings with { Images = images };
    }

    private static ObjectSettings? Read(Section section, QueueLocation? queue)
    {
        var destination = section.Required(
            "Destination", text => Locations.Destination(Locations.NotABareName(text, queue, $"s3://{text}"), section), "Give s3://bucket/prefix, or a folder.");
        var key = section.Required("Key", KeyTemplate.Parse, "Give a template, such as \"{$id}.json\" or \"{$path}\".");
        var kmsKeyId = section.Get("KmsKeyId", Printable);
        var settings = new ObjectSettings
        {
            Destination = destination!,
            Key = key!,
            IfExists = section.Choice("IfExists", IfExists.Overwrite, ("overwrite", IfExists.Overwrite), ("skip", IfExists.Skip)),
            ContentType = section.Get("ContentType", text => new TextTemplate(Printable(text))),
            CacheControl = section.Get("CacheControl", text => new TextTemplate(Printable(text))),
            Metadata = section.Map("Metadata", (name, text) => HeaderText.IsName(name)
                ? new TextTemplate(text)
                : throw new FormatException("A metadata name may have ASCII letters, digits, '-' and '_'.")),
            Tags = section.Map("Tags", (name, text) => name.Length is > 0 and <= 128 ? new TextTemplate(text) : throw new FormatException("A tag's name has 1 to 128 characters.")),
            StorageClass = section.Get("StorageClass", text => Printable(text).ToUpperInvariant()),
            Encryption = section.Choice(
                "Encryption",
                kmsKeyId is null ? ServerSideEncryption.BucketDefault : ServerSideEncryption.Kms,
                ("sse-s3", ServerSideEncryption.S3),
                ("sse-kms", ServerSideEncryption.Kms),
                ("AES256", ServerSideEncryption.S3),
                ("aws:kms", ServerSideEncryption.Kms)),
            KmsKeyId = kmsKeyId,
        };
        if (settings.Tags.Length > ObjectHeaders.MaxTags)
        {
            section.Report("Tags", $"S3 allows {ObjectHeaders.MaxTags} tags on an object.");
        }

        if (kmsKeyId is not null && settings.Encryption != ServerSideEncryption.Kms)
        {
            section.Report("KmsKeyId", "It needs 'Encryption: sse-kms'.");
        }

        return key is null || destination is null ? null : settings;
    }

    private static string Printable(string text) => HeaderText.IsValue(text) ? text : throw new FormatException("It may hold only printable ASCII characters.");
}

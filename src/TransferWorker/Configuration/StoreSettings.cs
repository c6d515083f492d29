using System.Security.Cryptography.X509Certificates;
using Storage.Common;
using Storage.Core.S3;

namespace TransferWorker.Configuration;

/// <summary>How to reach some buckets. What is null comes from the standard AWS settings.</summary>
internal sealed record StoreSettings
{
    public string Name { get; init; } = "";

    public string[] Buckets { get; init; } = [];

    public Uri? Endpoint { get; init; }

    public string? Region { get; init; }

    public bool? PathStyle { get; init; }

    public ChecksumMode Checksum { get; init; }

    public bool ConditionalWrites { get; init; } = true;

    public S3Credentials? Credentials { get; init; }

    public X509Certificate2Collection? TrustedRoots { get; init; }

    public TimeSpan Timeout { get; init; } = TimeSpan.FromSeconds(30);

    public static string ParseRegion(string text) => Names.IsRegion(text) ? text : throw new FormatException($"'{text}' is not a region. Write it like eu-west-1.");

    public static StoreSettings Read(Section section)
    {
        var defaults = new StoreSettings();
        var settings = new StoreSettings
        {
            Name = section.Name,
            Buckets = [.. section.List("Buckets").Distinct()],
            Endpoint = section.Get("Endpoint", Locations.Endpoint),
            Region = section.Get("Region", ParseRegion),
            PathStyle = section.Flag("PathStyle"),
            Checksum = section.Choice(
                "Checksum", ChecksumMode.Auto, ("auto", ChecksumMode.Auto), ("crc32", ChecksumMode.Crc32), ("sha256", ChecksumMode.Sha256), ("md5", ChecksumMode.Md5)),
            ConditionalWrites = section.Flag("ConditionalWrites") ?? defaults.ConditionalWrites,
            Credentials = ReadCredentials(section),
            TrustedRoots = section.Certificates("CaFile"),
            Timeout = section.Duration("Timeout", defaults.Timeout, 0.1, 3600),
        };
        if (settings.Buckets.Length == 0 || !settings.Buckets.All(bucket => Names.IsBucket(bucket)))
        {
            section.Report("Buckets", "List the names of the buckets in this store, without s3://.");
        }

        return settings;
    }

    private static S3Credentials? ReadCredentials(Section section)
    {
        var (id, secret, token) = (section.Secret("AccessKeyId"), section.Secret("SecretAccessKey"), section.Secret("SessionToken"));
        if (id is not null && secret is not null && HeaderText.IsValue(id + token))
        {
            return new S3Credentials(id, secret, token);
        }

        if ((id ?? secret ?? token) is not null)
        {
            section.Report("AccessKeyId", "Set both AccessKeyId and SecretAccessKey, each as one line of ASCII.");
        }

        return null;
    }
}

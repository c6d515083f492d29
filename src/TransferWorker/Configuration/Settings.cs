using Microsoft.Extensions.Logging;
using Storage.Core.S3;
using TransferWorker.Platform;

namespace TransferWorker.Configuration;

/// <summary>A whole, valid configuration.</summary>
internal sealed record Settings
{
    public const int MaxWorkers = 1024;

    /// <summary>The variables that start with one of these override the file.</summary>
    public static readonly string[] Names = ["Workers", "MemoryBudget", "ImageMemory", "PartSize", "ShutdownGrace", "LogLevel", "Routes", "Sources", "Stores", "Gateway"];

    public required int Workers { get; init; }

    public required long MemoryBudget { get; init; }

    public required long ImageMemory { get; init; }

    public required long PartSize { get; init; }

    public required TimeSpan ShutdownGrace { get; init; }

    public required LogLevel LogLevel { get; init; }

    public required IReadOnlyList<RouteSettings> Routes { get; init; }

    public required IReadOnlyList<SourceSettings> Sources { get; init; }

    public required IReadOnlyList<StoreSettings> Stores { get; init; }

    public required GatewaySettings? Gateway { get; init; }

    public required AwsEnvironment Aws { get; init; }

    /// <summary>What is allowed, but may not be what was meant.</summary>
    public IEnumerable<string> Warnings => Routes.Where(route => route.Output.Warning is not null).Select(route => $"{route.Name}: {route.Output.Warning}");

    public static Settings Read(Section section, AwsEnvironment aws)
    {
        var workers = section.Integer("Workers", 32, 1, MaxWorkers);
        var gateway = GatewaySettings.Read(section);
        var settings = new Settings
        {
            Workers = workers,
            MemoryBudget = section.Size("MemoryBudget", 64L << 20, 2 * S3ClientOptions.MinPartSize, 1L << 40),
            ImageMemory = section.Size("ImageMemory", 128L << 20, 16L << 20, 1L << 40),
            PartSize = section.Size("PartSize", 8L << 20, S3ClientOptions.MinPartSize, S3ClientOptions.MaxPartSize),
            ShutdownGrace = section.Duration("ShutdownGrace", TimeSpan.FromSeconds(20), 0, 12 * 3600),
            LogLevel = section.Choice(
                "LogLevel",
                LogLevel.Information,
                ("debug", LogLevel.Debug),
                ("info", LogLevel.Information),
                ("information", LogLevel.Information),
                ("warn", LogLevel.Warning),
                ("warning", LogLevel.Warning),
                ("error", LogLevel.Error)),
            Routes = section.Entries("Routes", route => RouteSettings.Read(route, isServed: gateway?.Clients.Any(client => client.Uses(route.Name)) == true)),
            Sources = section.Entries("Sources", source => SourceSettings.Read(source, workers)),
            Stores = section.Entries("Stores", StoreSettings.Read),
            Gateway = gateway,
            Aws = aws,
        };
        section.RejectUnknown();
        settings.CheckTogether(section);
        return settings;
    }

    public RouteSettings FindRoute(string name) =>
        Routes.FirstOrDefault(route => route.Name.Equals(name, StringComparison.OrdinalIgnoreCase))
        ?? throw new UsageException($"There is no route '{name}'. {Spelling.Suggest(name, [.. Routes.Select(route => route.Name)])}");

    private static IEnumerable<IGrouping<TKey, string>> Shared<TKey>(IEnumerable<(TKey Key, string Owner)> claims) =>
        claims.GroupBy(claim => claim.Key, claim => claim.Owner).Where(owners => owners.Count() > 1);

    private void CheckTogether(Section section)
    {
        if (!section.Has("Routes"))
        {
            section.Report("Routes", "At least one route is required. 'transfer-worker demo' writes an example.");
        }

        if (MemoryBudget < 2 * PartSize)
        {
            section.Report("MemoryBudget", $"{Quantities.FormatSize(MemoryBudget)} is less than twice PartSize ({Quantities.FormatSize(PartSize)}). Raise it, or lower PartSize.");
        }

        var queued = Routes.Where(route => route.Queue is not null).ToList();
        if (Gateway is not null && queued.Count > 0 && MemoryBudget < 3 * PartSize)
        {
            section.Report("MemoryBudget", "The gateway and the queues each need room for a part. Raise it to three times PartSize.");
        }

        if (Workers < queued.Count)
        {
            section.Report("Workers", $"Each of the {queued.Count} routes needs a worker of its own.");
        }

        foreach (var routes in Shared(queued.Select(route => (route.Queue, route.Name))))
        {
            section.Report("Routes", $"{string.Join(" and ", routes)} read the same queue, so each would miss the other's messages. Give each its own.");
        }

        foreach (var route in queued.Where(route => route.Action.ReadsFiles && !section.Has("Sources")))
        {
            section.Report("Sources", $"Route {route.Name} reads files, but no source is allowed. Add one, such as cdn: {{ Prefix: \"https://cdn.example.com/\" }}.");
        }

        foreach (var sources in Shared(Sources.Select(source => (source.Prefix.ToString(), source.Name))))
        {
            section.Report("Sources", $"{string.Join(" and ", sources)} have the same Prefix. Merge them.");
        }

        foreach (var stores in Shared(Stores.SelectMany(store => store.Buckets.Select(bucket => (bucket, store.Name)))))
        {
            section.Report("Stores", $"{string.Join(" and ", stores)} both list the bucket {stores.Key}. Keep it in one.");
        }
    }
}

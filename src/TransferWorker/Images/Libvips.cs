using NetVips;
using TransferWorker.Platform;
using Vips = NetVips.NetVips;

namespace TransferWorker.Images;

/// <summary>Loads and sets up libvips, once.</summary>
internal static class Libvips
{
    private static readonly string[] Loaders = ["Jpeg", "Png", "Webp", "Nsgif", "Tiff", "Heif"];
    private static readonly Lazy<Exception?> LoadError = new(Start);

    [ThreadStatic]
    private static bool _hasJpegWarning;

    /// <summary>Whether a JPEG that this thread has closed since it last asked drew a warning from its decoder.</summary>
    public static bool TakeJpegWarning()
    {
        var hasWarning = _hasJpegWarning;
        _hasJpegWarning = false;
        return hasWarning;
    }

    public static void Load()
    {
        if (LoadError.Value is { } error)
        {
            throw ImageFailures.NoLibrary(error);
        }
    }

    private static Exception? Start()
    {
        // The native build would run this initializer at every start, so LazyLibvips.xml takes that call out.
        if (!ModuleInitializer.VipsInitialized && ModuleInitializer.Exception is null)
        {
            ModuleInitializer.Initialize();
        }

        if (!ModuleInitializer.VipsInitialized)
        {
            return ModuleInitializer.Exception;
        }

        // An older one cannot block its other loaders.
        if (!Vips.AtLeastLibvips(8, 13))
        {
            return new NotSupportedException($"The one that was found is {Vips.Version(0)}.{Vips.Version(1)}.");
        }

        Malloc.Tune();
        Cache.Max = 0;

        // Images run side by side instead, which takes less CPU and makes the memory of each predictable.
        Vips.Concurrency = 1;
        Operation.Block("VipsForeignLoad", true);
        foreach (var loader in Loaders)
        {
            Operation.Block($"VipsForeignLoad{loader}", false);
        }

        // Warnings would go to standard error, between the log's lines. Those that matter become failures.
        NetVips.Log.SetLogHandler("VIPS", Enums.LogLevelFlags.Warning, OnWarning);
        return null;
    }

    private static void OnWarning(string domain, Enums.LogLevelFlags level, string message) =>
        _hasJpegWarning |= message.StartsWith("read gave ", StringComparison.Ordinal);
}

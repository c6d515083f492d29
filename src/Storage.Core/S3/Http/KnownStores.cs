namespace Storage.Core.S3.Http;

internal static class KnownStores
{
    public static StoreFeatures FeaturesOf(Uri? endpoint)
    {
        var host = endpoint?.Host ?? "";
        var isR2 = host.EndsWith(".r2.cloudflarestorage.com", StringComparison.Ordinal);
        var isGoogle = host.EndsWith(".googleapis.com", StringComparison.Ordinal);
        return isR2 || isGoogle ? StoreFeatures.None : StoreFeatures.All;
    }
}

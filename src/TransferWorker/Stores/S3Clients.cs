using Storage.Core.Buffers;
using Storage.Core.S3;
using TransferWorker.Configuration;
using TransferWorker.Platform;

namespace TransferWorker.Stores;

/// <summary>One client for each entry under <c>Stores</c>, and one from the standard AWS settings for all other buckets.</summary>
internal sealed class S3Clients : IDisposable
{
    private readonly Dictionary<string, (S3Client Client, StoreSettings Settings)> _byBucket = [];
    private readonly (S3Client Client, StoreSettings Settings) _standard;

    public S3Clients(Settings settings, BlockPool pool, TimeProvider clock)
    {
        Credentials = new SdkCredentials(clock);
        Region = settings.Aws.Region
            ?? settings.Routes.Select(route => AwsEnvironment.RegionOfQueue(route.Queue?.Url)).FirstOrDefault(found => found is not null)
            ?? AwsEnvironment.DefaultRegion;
        _standard = Create(new StoreSettings());
        foreach (var store in settings.Stores)
        {
            var entry = Create(store);
            foreach (var bucket in store.Buckets)
            {
                _byBucket[bucket] = entry;
            }
        }

        (S3Client, StoreSettings) Create(StoreSettings store) => (new S3Client(new S3ClientOptions
        {
            Credentials = store.Credentials ?? Credentials,
            Endpoint = store.Endpoint ?? settings.Aws.S3Endpoint,
            Region = store.Region ?? Region,
            UsePathStyle = store.PathStyle,
            Checksum = store.Checksum,
            TrustedRoots = store.TrustedRoots,
            SilenceTimeout = store.Timeout,
            Pool = pool,
            PartSize = settings.PartSize,

            // Enough for every worker's download and parts, so that uploads never queue behind downloads.
            MaxConnections = (8 * settings.Workers) + (settings.Gateway?.MaxConnections ?? 0),
            TimeProvider = clock,
        }), store);
    }

    /// <summary>The standard AWS credentials.</summary>
    public IS3CredentialsProvider Credentials { get; }

    public string Region { get; }

    public S3Client For(string bucket) => _byBucket.GetValueOrDefault(bucket, _standard).Client;

    public StoreSettings SettingsFor(string bucket) => _byBucket.GetValueOrDefault(bucket, _standard).Settings;

    public void Dispose()
    {
        foreach (var (client, _) in _byBucket.Values.Append(_standard))
        {
            client.Dispose();
        }
    }
}

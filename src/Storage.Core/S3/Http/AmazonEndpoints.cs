namespace Storage.Core.S3.Http;

/// <summary>Amazon S3's host in each region.</summary>
internal static class AmazonEndpoints
{
    // A region that matches none is in the standard partition or GovCloud, which share a domain.
    private static readonly (string RegionPrefix, string Domain)[] Partitions =
    [
        ("cn-", "amazonaws.com.cn"),
        ("eusc-", "amazonaws.eu"),
        ("us-iso-", "c2s.ic.gov"),
        ("us-isob-", "sc2s.sgov.gov"),
        ("eu-isoe-", "cloud.adc-e.uk"),
        ("us-isof-", "csp.hci.ic.gov"),
    ];

    public static Uri For(string region, S3ClientOptions options)
    {
        var service = options.UseFipsEndpoint ? "s3-fips" : "s3";
        var dualStack = options.UseDualStackEndpoint ? ".dualstack" : "";
        return new Uri($"https://{service}{dualStack}.{region}.{DomainOf(region)}");
    }

    private static string DomainOf(string region)
    {
        foreach (var (prefix, domain) in Partitions)
        {
            if (region.StartsWith(prefix, StringComparison.Ordinal))
            {
                return domain;
            }
        }

        return "amazonaws.com";
    }
}

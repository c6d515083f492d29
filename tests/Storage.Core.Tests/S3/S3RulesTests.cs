using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

public sealed class S3RulesTests
{
    [Theory]
    [InlineData("eu-west-1", true, true)]
    [InlineData("Old_Bucket.logs", true, false)]
    [InlineData(".hidden", false, false)]
    [InlineData("s3://bucket", false, false)]
    [InlineData("", false, false)]
    public void Names_hold_only_what_is_safe_in_a_url(string name, bool isBucket, bool isRegion)
    {
        Assert.Equal(isBucket, S3Rules.IsBucketName(name));
        Assert.Equal(isRegion, S3Rules.IsRegionName(name));
    }

    [Theory]
    [InlineData("a", "ab")]
    [InlineData("B", "a")]
    [InlineData("\uFF21", "\U0001F600")]
    public void Keys_sort_by_their_utf8_bytes(string first, string second)
    {
        Assert.True(S3Rules.CompareKeys(first, second) < 0);
        Assert.True(S3Rules.CompareKeys(second, first) > 0);
        Assert.Equal(0, S3Rules.CompareKeys(first, first));
    }
}

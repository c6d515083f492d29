using TransferWorker.Model;
using TransferWorker.Pipeline.Stages;

namespace TransferWorker.Tests.Pipeline;

public sealed class KeyClaimsTests
{
    [Theory]
    [InlineData("s3://a/x.jpg", "s3://b/x.jpg")]
    [InlineData("https://a.example.com/x", "https://a.example.com:8443/x")]
    [InlineData("https://a.example.com/get?id=1", "https://a.example.com/get?id=2")]
    public void Files_with_one_path_are_still_two_files(string first, string second)
    {
        var keys = new KeyClaims();
        keys.Claim("key", File(first), isUniquePerPath: true);
        keys.Claim("key", File(first), isUniquePerPath: true);

        Assert.Equal(Reason.Collision, Assert.Throws<TransferException>(() => keys.Claim("key", File(second), isUniquePerPath: true)).Failure.Reason);
    }

    [Fact]
    public void Two_folders_of_one_list_cannot_share_a_relative_path()
    {
        var keys = new KeyClaims();
        new NestedKeyClaims(keys).Claim("1.jpg", File("file:///a/1.jpg", "file:///a/"), isUniquePerPath: true);

        Assert.Throws<TransferException>(() => new NestedKeyClaims(keys).Claim("1.jpg", File("file:///b/1.jpg", "file:///b/"), isUniquePerPath: true));
    }

    private static Item File(string url, string? folder = null) =>
        new(new MessageContent(), Opener: null!) { Address = SourceAddress.Parse(url), Folder = folder is null ? null : SourceAddress.Parse(folder) };
}

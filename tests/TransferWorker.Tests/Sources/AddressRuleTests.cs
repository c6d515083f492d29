using System.Net;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Http;

namespace TransferWorker.Tests.Sources;

/// <summary>Pure functions only: nothing here opens a connection.</summary>
public sealed class AddressRuleTests
{
    [Theory]
    [InlineData("https://cdn.example.com/pub/", "HTTPS://CDN.Example.com:443/pub/a.jpg?x=/../", true)]
    [InlineData("https://cdn.example.com/pub", "https://cdn.example.com/pub/x/../a.jpg", true)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/%70ub/a%2Fb", true)]
    [InlineData("https://bücher.example/", "https://xn--bcher-kva.example/a", true)]
    [InlineData("https://cdn.example.com", "https://cdn.example.com.evil.example/a", false)]
    [InlineData("https://cdn.example.com/", "http://cdn.example.com/a", false)]
    [InlineData("https://cdn.example.com/", "https://cdn.example.com:8443/a", false)]
    [InlineData("https://cdn.example.com/pub", "https://cdn.example.com/public/a", false)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/pub/../secret", false)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/pub/%2e%2E/secret", false)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/pub/a%2Fb/../../secret", false)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/pub/..%5Csecret", false)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/pub/..;/secret", false)]
    [InlineData("https://cdn.example.com/pub/", "https://cdn.example.com/pub//../secret", false)]
    [InlineData("https://", "https://any.example/a", true)]
    [InlineData("https://", "http://any.example/a", false)]
    [InlineData("s3://logs/in/", "s3://logs/in/a b%20?#", true)]
    [InlineData("s3://logs/", "s3://logs2/a", false)]
    [InlineData("s3://logs/", "s3://logs/../other/a", false)]
    [InlineData("file:///mnt/share/", "file://localhost/mnt/share/a", true)]
    [InlineData("file:///mnt/share/", "file:///mnt/share/%2E%2E/etc/passwd", false)]
    public void A_prefix_allows_only_what_lies_below_it(string prefix, string url, bool isAllowed) =>
        Assert.Equal(isAllowed, SourcePrefix.ParsePrefix(prefix).Allows(SourceAddress.Parse(url)));

    [Theory]
    [InlineData("https://cdn.example.com@evil.example/a")]
    [InlineData("https://cdn.example.com\\.evil.example/a")]
    [InlineData("https://user:hunter2@cdn.example.com/a")]
    [InlineData("https://cdn.example.com/a\r\nX-Evil: 1")]
    [InlineData("https:///a")]
    [InlineData("ftp://cdn.example.com/a")]
    [InlineData("/etc/passwd")]
    [InlineData("file://host/share")]
    [InlineData("file:///a%00")]
    public void An_unusable_URL_is_a_bad_message_that_does_not_repeat_it(string url)
    {
        var failure = Assert.Throws<TransferException>(() => SourceAddress.Parse(url)).Failure;

        Assert.Equal(Reason.BadMessage, failure.Reason);
        Assert.DoesNotContain("hunter2", failure.Detail);
    }

    [Theory]
    [InlineData("https://h.example/a/caf%C3%A9+1.jpg?x=1#f", "a/café+1.jpg")]
    [InlineData("s3://b/a%20b?c", "a%20b?c")]
    [InlineData(" file:///mnt/a%20b#1.jpg\n", "mnt/a b#1.jpg")]
    public void The_path_is_decoded_except_in_S3(string url, string path) => Assert.Equal(path, SourceAddress.Parse(url).Path);

    [Theory]
    [InlineData("next.jpg?s=%7e", "https://h.example/a/b/next.jpg?s=%7e")]
    [InlineData("../../../up", "https://h.example/up")]
    [InlineData("/root", "https://h.example/root")]
    [InlineData("?only=query", "https://h.example/a/b/c?only=query")]
    [InlineData("//other.example", "https://other.example/")]
    public void A_redirect_is_resolved_without_reencoding(string location, string expected)
    {
        var target = Redirects.Resolve(location, SourceAddress.Parse("https://h.example/a/b/c?old=1"));

        Assert.Equal(expected, $"{target.Scheme}://{target.Host}{target.Url!.PathAndQuery}");
    }

    [Theory]
    [InlineData("8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1", true)]
    [InlineData("127.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 169.254.169.254 100.100.100.200 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255", false)]
    [InlineData(":: ::1 fe80::1 fd00:ec2::254 ff02::1 2001:db8::1", false)]
    [InlineData("::ffff:169.254.169.254 ::127.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1::1 2001::1", false)]
    public void Only_internet_addresses_are_public(string addresses, bool isPublic) =>
        Assert.All(addresses.Split(' '), address => Assert.Equal(isPublic, PublicAddresses.Contains(IPAddress.Parse(address))));

    [Fact]
    public void Of_a_names_addresses_only_the_public_ones_are_used() =>
        Assert.Equal([IPAddress.Parse("8.8.8.8")], PublicConnector.KeepPublic("h", [IPAddress.Parse("10.0.0.1"), IPAddress.Parse("8.8.8.8")]));

    [Theory]
    [InlineData("https://cdn.example.com/pub/a/b%20c.jpg?sig=1", "https://cdn.example.com/pub/")]
    [InlineData("file:///mnt/share/a/b.jpg", "file:///mnt/share/")]
    [InlineData("s3://logs/in/a/b.gz", "s3://logs/in/")]
    public void A_mangled_URL_is_refused_cleanly_or_stays_inside_its_prefix(string original, string prefix)
    {
        var allowed = 0;
        foreach (var url in Mangler.Texts(original, 10_000))
        {
            SourceAddress? address = null;
            Assert.True(Record.Exception(() => address = SourceAddress.Parse(url)) is null or TransferException { Failure.Reason: Reason.BadMessage }, url);
            if (address is not null && SourcePrefix.ParsePrefix(prefix).Allows(address))
            {
                // The framework's own resolution of what would be sent is the second opinion.
                var resolved = address.Url is { } sent ? new Uri(new Uri(sent.GetLeftPart(UriPartial.Authority)), sent.PathAndQuery).AbsolutePath : Path.GetFullPath("/" + address.Path);
                Assert.StartsWith(new Uri(prefix).AbsolutePath, Uri.UnescapeDataString(resolved) + "/");
                allowed++;
            }
        }

        Assert.InRange(allowed, 100, 9000);
    }
}

using System.Security.Cryptography;
using Storage.Common;
using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

public sealed class RequestSignerTests
{
    private static readonly DateTimeOffset Now = new(2013, 5, 24, 2, 0, 0, TimeSpan.FromHours(2));
    private static readonly string EmptyHash = Convert.ToHexStringLower(SHA256.HashData(""u8));

    // The keys and signatures of the worked examples in Amazon S3's API reference. Nothing is sent.
    [Theory]
    [InlineData("/?lifecycle", "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543")]
    [InlineData("/?max-keys=2&prefix=J", "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7")]
    [InlineData("?prefix=J&max-keys=2", "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7")]
    public void A_request_gets_the_signature_that_AWS_publishes(string target, string signature)
    {
        var credentials = new S3Credentials("AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY");
        using var request = new HttpRequestMessage(HttpMethod.Get, Verbatim($"https://examplebucket.s3.amazonaws.com{target}"));

        new RequestSigner("us-east-1", "s3").Sign(request, EmptyHash, credentials, Now);

        Assert.EndsWith($"SignedHeaders=host;x-amz-content-sha256;x-amz-date, Signature={signature}", Header(request, "Authorization"));
    }

    // The signature was computed separately, with Python's hmac.
    [Theory]
    [InlineData("errors%2Citems.%2A.status%2Citems.%2A.error")]
    [InlineData("errors,items.*.status,items.*.error")]
    public void A_query_is_signed_in_its_canonical_form_with_the_port_and_the_token(string filter)
    {
        var hash = Convert.ToHexStringLower(SHA256.HashData("{}\n"u8));
        using var request = new HttpRequestMessage(HttpMethod.Post, Verbatim($"https://search.example:9200/base/_bulk?filter_path={filter}"));

        new RequestSigner("eu-west-1", "es").Sign(request, hash, new S3Credentials("id", "secret", "token"), Now);

        Assert.Equal(
            "AWS4-HMAC-SHA256 Credential=id/20130524/eu-west-1/es/aws4_request, "
            + "SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token, "
            + "Signature=d26af24f2290027f2970bba9ba6f25b0a7fc7f2eb967e5bc734ee15f05fd7b81",
            Header(request, "Authorization"));
        Assert.Null(request.Headers.Host);
        Assert.Equal(hash, Header(request, "x-amz-content-sha256"));
        Assert.Equal("20130524T000000Z", Header(request, "x-amz-date"));
        Assert.Equal("token", Header(request, "x-amz-security-token"));
    }

    [Fact]
    public void Signing_again_replaces_the_first_signature()
    {
        var signer = new RequestSigner("eu-west-1", "es");
        using var once = new HttpRequestMessage(HttpMethod.Get, "https://search.example/");
        using var twice = new HttpRequestMessage(HttpMethod.Get, "https://search.example/");

        signer.Sign(twice, EmptyHash, new S3Credentials("old", "old", "token"), Now.AddHours(-1));
        signer.Sign(twice, EmptyHash, new S3Credentials("id", "secret"), Now);
        signer.Sign(once, EmptyHash, new S3Credentials("id", "secret"), Now);

        Assert.Equal(once.Headers.ToString(), twice.Headers.ToString());
    }

    [Fact]
    public void A_relative_url_is_refused()
    {
        using var request = new HttpRequestMessage(HttpMethod.Get, "_bulk");

        Assert.Throws<ArgumentException>(() => new RequestSigner("eu-west-1", "es").Sign(request, EmptyHash, new("id", "secret"), Now));
    }

    private static Uri Verbatim(string url) => new(url, HttpHandlers.Verbatim);

    private static string Header(HttpRequestMessage request, string name) => request.Headers.NonValidated[name].ToString();
}

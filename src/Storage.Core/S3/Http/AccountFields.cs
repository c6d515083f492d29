namespace Storage.Core.S3.Http;

/// <summary>Says who pays for a request, and who must own its bucket.</summary>
internal static class AccountFields
{
    private const string Payer = "x-amz-request-payer";
    private const string Owner = "x-amz-expected-bucket-owner";

    public static void AddTo(S3Request request, S3ClientOptions options)
    {
        request.Headers.Add(Payer, PayerOf(options));
        request.Headers.Add(Owner, options.ExpectedBucketOwner);
    }

    public static void RemoveFrom(S3Request request)
    {
        request.Headers.Remove(Payer);
        request.Headers.Remove(Owner);
    }

    /// <summary>For a presigned URL, which a browser follows without headers. S3 honours these names only in lower case.</summary>
    public static void MoveToQuery(S3Request request, S3ClientOptions options)
    {
        RemoveFrom(request);
        request.Query.Add(Payer, PayerOf(options));
        request.Query.Add(Owner, options.ExpectedBucketOwner);
    }

    private static string? PayerOf(S3ClientOptions options) => options.RequesterPays ? "requester" : null;
}

using System.Security.Cryptography;
using System.Text;
using Amazon.S3;
using Amazon.S3.Model;

namespace Testing.Servers;

public sealed record TestBucket(IAmazonS3 Sdk, string Name)
{
    /// <summary>Returns the new version's id, if the bucket has versions.</summary>
    public async Task<string?> PutAsync(string key, byte[] content, string? contentType = null, string? contentEncoding = null)
    {
        var request = new PutObjectRequest { BucketName = Name, Key = key, InputStream = new MemoryStream(content), ContentType = contentType, UseChunkEncoding = false };
        if (contentEncoding is not null)
        {
            request.Headers.ContentEncoding = contentEncoding;
        }

        return (await Sdk.PutObjectAsync(request)).VersionId;
    }

    public async Task<byte[]> BytesAsync(string key)
    {
        using var reply = await Sdk.GetObjectAsync(Name, key);
        using var bytes = new MemoryStream();
        await reply.ResponseStream.CopyToAsync(bytes);
        return bytes.ToArray();
    }

    public async Task<string> TextAsync(string key) => Encoding.UTF8.GetString(await BytesAsync(key));

    public async Task<string> HashAsync(string key)
    {
        using var reply = await Sdk.GetObjectAsync(Name, key);
        return Convert.ToHexString(await SHA256.HashDataAsync(reply.ResponseStream));
    }

    public Task<GetObjectMetadataResponse> HeadAsync(string key) =>
        Sdk.GetObjectMetadataAsync(new GetObjectMetadataRequest { BucketName = Name, Key = key, ChecksumMode = ChecksumMode.ENABLED });

    public async Task<List<string>> KeysAsync(string? prefix = null) =>
        await Sdk.Paginators.ListObjectsV2(new ListObjectsV2Request { BucketName = Name, Prefix = prefix }).S3Objects.Select(item => item.Key).ToListAsync();

    /// <summary>MinIO lists unfinished uploads only for a whole key.</summary>
    public async Task<int> CountOpenUploadsAsync(string key) => (await Sdk.ListMultipartUploadsAsync(Name, key)).MultipartUploads?.Count ?? 0;

    public override string ToString() => Name;
}

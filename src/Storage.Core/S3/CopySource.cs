using Storage.Common;
using Storage.Core.S3.Signing;

namespace Storage.Core.S3;

/// <summary>One exact state of an object, so that a copy in parts cannot mix two.</summary>
internal sealed record CopySource(string Bucket, string Key, string? VersionId, string? ETag, long Length)
{
    public void AddTo(HeaderList headers)
    {
        var source = new TextBuilder(stackalloc char[512]);
        UriText.AppendPath(ref source, $"/{Bucket}/{Key}");
        if (VersionId is not null)
        {
            source.Append("?versionId=");
            UriText.AppendComponent(ref source, VersionId);
        }

        headers.Add("x-amz-copy-source", source.ToString());
        headers.Add("x-amz-copy-source-if-match", ETag);
        source.Dispose();
    }
}

namespace Testing.Scripted;

/// <summary>A request's head, exactly as it arrived.</summary>
public sealed record Request(string Method, string Target, Dictionary<string, string> Headers)
{
    public string Path => Target.Split('?')[0];

    /// <summary>The S3 or SQS operation, such as "UploadPart" or "ReceiveMessage".</summary>
    public string Operation => this["X-Amz-Target"]?.Split('.')[^1] ?? (Method, Has("uploadId="), this["x-amz-copy-source"] is not null) switch
    {
        ("POST", _, _) when Has("uploads") => "CreateMultipartUpload",
        ("POST", true, _) => "CompleteMultipartUpload",
        ("DELETE", true, _) => "AbortMultipartUpload",
        ("PUT", true, true) => "UploadPartCopy",
        ("PUT", true, false) => "UploadPart",
        ("PUT", false, true) => "CopyObject",
        _ => $"{Method[0]}{Method[1..].ToLowerInvariant()}Object",
    };

    public string? this[string header] => Headers.GetValueOrDefault(header);

    public bool Has(string text) => Target.Contains(text, StringComparison.Ordinal);
}

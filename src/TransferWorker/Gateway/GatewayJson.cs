using System.Text.Json.Serialization;

namespace TransferWorker.Gateway;

/// <summary>An object that an upload wrote, or with the outcome "skipped", found there.</summary>
internal sealed record StoredFile(string Key, string Outcome, long? Size, string? Sha256, int? Width, int? Height);

internal sealed record UploadReply(List<StoredFile> Files);

internal sealed record ListedFile(string Key, long Size, [property: JsonPropertyName("etag")] string? ETag, DateTimeOffset? LastModified);

internal sealed record Listing(List<ListedFile> Files, string? Next);

internal sealed record SignedUrl(string Method, string Url, IReadOnlyDictionary<string, string> Headers, DateTimeOffset Expires);

/// <summary>RFC 9457's problem details, with the files that were stored before the problem.</summary>
internal sealed record Problem(string Title, int Status, string Detail, List<StoredFile>? Files);

[JsonSourceGenerationOptions(
    PropertyNamingPolicy = JsonKnownNamingPolicy.CamelCase,
    DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull)]
[JsonSerializable(typeof(UploadReply))]
[JsonSerializable(typeof(Listing))]
[JsonSerializable(typeof(SignedUrl))]
[JsonSerializable(typeof(Problem))]
internal sealed partial class GatewayJson : JsonSerializerContext;

namespace Storage.Core.S3;

/// <summary>An object that a batch did not delete.</summary>
/// <param name="Key">The object's key.</param>
/// <param name="Code">S3's error code, such as <c>AccessDenied</c>.</param>
/// <param name="Message">The store's explanation.</param>
public sealed record DeleteFailure(string Key, string Code, string Message);

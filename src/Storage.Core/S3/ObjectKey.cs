namespace Storage.Core.S3;

/// <summary>An object's key: a string, or characters in a buffer that stays unchanged until the call completes.</summary>
/// <param name="text">The key as S3 lists it, not percent-encoded.</param>
public readonly struct ObjectKey(ReadOnlyMemory<char> text)
{
    internal ReadOnlySpan<char> Text => text.Span;

    /// <summary>Uses a string as a key.</summary>
    /// <param name="key">The key as S3 lists it, not percent-encoded.</param>
    public static implicit operator ObjectKey(string key) => new(key.AsMemory());

    /// <inheritdoc/>
    public override string ToString() => text.ToString();
}

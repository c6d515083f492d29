namespace Storage.Core.S3.Signing;

/// <summary>The parts of a request that a signature covers.</summary>
internal readonly ref struct SignableRequest
{
    public required string Method { get; init; }

    /// <summary>The path exactly as it is sent, already percent-encoded.</summary>
    public required ReadOnlySpan<char> Path { get; init; }

    public required QueryList Query { get; init; }

    public required HeaderList Headers { get; init; }

    public required string PayloadHash { get; init; }
}

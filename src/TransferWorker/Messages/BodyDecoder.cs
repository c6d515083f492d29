using System.Buffers.Binary;
using System.Buffers.Text;
using System.IO.Compression;
using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Messages;

internal enum BodyEncoding
{
    Base64,
    Gzip,
}

/// <summary>Undoes what a route's <c>Decode</c> lists.</summary>
internal static class BodyDecoder
{
    public const int MaxSteps = 4;

    private const int MaxMebibytes = 4;
    private const int MaxLength = MaxMebibytes << 20;
    private const int FirstCapacity = 16 * 1024;

    public static void Decode(MessageContent content, BodyEncoding[] steps)
    {
        if (content.IsPartial)
        {
            throw TransferException.Permanent(Stage.Message, Reason.TooLarge, "Decode takes a pointer's payload of up to 1 MiB.");
        }

        foreach (var step in steps)
        {
            content.Enter(step == BodyEncoding.Base64 ? FromBase64(content) : FromGzip(content));
        }
    }

    /// <summary>Takes both alphabets, with or without padding, line breaks, and the quotes of a JSON string.</summary>
    private static Memory<byte> FromBase64(MessageContent content)
    {
        var json = content.Json.Span;
        var text = json[Ascii.Trim(json)].Trim((byte)'"');
        var bytes = content.ReserveInner(text.Length);
        text.Replace(bytes.Span, (byte)'+', (byte)'-');
        bytes.Span.Replace((byte)'/', (byte)'_');
        try
        {
            return bytes[..Base64Url.DecodeFromUtf8InPlace(bytes.Span)];
        }
        catch (FormatException)
        {
            throw NotEncoded("base64");
        }
    }

    // The length that gzip states is that of its last member only, so the space grows until the output fits.
    private static Memory<byte> FromGzip(MessageContent content)
    {
        for (var capacity = FirstCapacity; capacity <= MaxLength; capacity *= 4)
        {
            var space = content.ReserveInner(capacity);
            if (TryInflate(content.Body, space.Span, out var length))
            {
                return space[..length];
            }
        }

        throw TransferException.Permanent(
            Stage.Message, Reason.TooLarge, $"Decoded, the body is over {MaxMebibytes} MiB. Store it, and send its URL.");
    }

    private static unsafe bool TryInflate(ReadOnlyMemory<byte> compressed, Span<byte> space, out int length)
    {
        if (compressed.Length < sizeof(uint))
        {
            throw NotEncoded("gzip");
        }

        using var pinned = compressed.Pin();
        using var gzip = new GZipStream(new UnmanagedMemoryStream((byte*)pinned.Pointer, compressed.Length), CompressionMode.Decompress);
        try
        {
            length = gzip.ReadAtLeast(space, space.Length, throwOnEndOfStream: false);
            if (gzip.ReadByte() >= 0)
            {
                return false;
            }
        }
        catch (InvalidDataException)
        {
            throw NotEncoded("gzip");
        }

        // GZipStream silently drops what follows the last member. Such data is unlikely to end in a plausible length.
        if (BinaryPrimitives.ReadUInt32LittleEndian(compressed.Span[^sizeof(uint)..]) > length)
        {
            throw NotEncoded("gzip");
        }

        return true;
    }

    private static TransferException NotEncoded(string encoding) => TransferException.BadMessage(
        $"Decode: the body is not whole, valid {encoding}. List the steps in the order that undoes them, as in [base64, gzip].");
}

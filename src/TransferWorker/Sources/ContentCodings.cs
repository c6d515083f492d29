using System.IO.Compression;
using Storage.Core.S3;
using TransferWorker.Pipeline;

namespace TransferWorker.Sources;

/// <summary>A source may send compressed bytes though none were asked for. A store keeps the coding's name with them, or undoes it.</summary>
internal static class ContentCodings
{
    /// <summary>The codings that a header names, or null if the bytes are plain.</summary>
    public static string? Normalise(string? header) => header is null ? null : Real(header);

    /// <summary>A stream of the decoded bytes. It throws <see cref="InvalidDataException"/> if they are corrupt or cut short.</summary>
    public static Stream Decode(SourceStream source) => source.ContentEncoding switch
    {
        "gzip" or "x-gzip" => new GZipStream(source, CompressionMode.Decompress, leaveOpen: true),
        "br" => new BrotliStream(source, CompressionMode.Decompress, leaveOpen: true),
        "deflate" => new ZLibStream(source, CompressionMode.Decompress, leaveOpen: true),
        _ => throw Failure.Permanent(
            Stage.Source, Reason.Unsupported, $"{source.Address} is sent as '{source.ContentEncoding}', which cannot be decoded for a folder. Use an S3 destination."),
    };

    // Servers put character sets here by mistake, and some stores keep the framing of the upload.
    private static string? Real(string header)
    {
        var codings = header.ToLowerInvariant().Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries)
            .Where(coding => HeaderText.IsName(coding) && coding is not ("identity" or "none" or "binary" or "utf-8" or "utf8" or "aws-chunked"));
        return string.Join(", ", codings) is { Length: > 0 } real ? real : null;
    }
}

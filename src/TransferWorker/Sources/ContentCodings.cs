using Storage.Common;

namespace TransferWorker.Sources;

/// <summary>A source may send compressed bytes though none were asked for. A store keeps the coding's name with them, or undoes it.</summary>
internal static class ContentCodings
{
    /// <summary>The codings that a header names, or null if the bytes are plain.</summary>
    public static string? Normalize(string? header) => header is null ? null : Real(header);

    // Servers put character sets here by mistake, and some stores keep the framing of the upload.
    private static string? Real(string header)
    {
        var codings = header.ToLowerInvariant().Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries)
            .Where(coding => HeaderText.IsName(coding) && coding is not ("identity" or "none" or "binary" or "utf-8" or "utf8" or "aws-chunked"));
        return string.Join(", ", codings) is { Length: > 0 } real ? real : null;
    }
}

using Storage.Common;

namespace TransferWorker.Sources;

/// <summary>
/// A source may send compressed bytes though none were asked for. A store keeps the coding's name with them, or undoes it.
/// </summary>
internal static class ContentCodings
{
    /// <summary>The codings that a header names, or null if the bytes are plain.</summary>
    public static string? Normalize(string? header)
    {
        if (header is null)
        {
            return null;
        }

        var names = header.ToLowerInvariant().Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries);
        var codings = string.Join(", ", names.Where(IsCoding));
        return codings.Length > 0 ? codings : null;
    }

    // Servers put character sets here by mistake, and some stores keep the framing of the upload.
    private static bool IsCoding(string name) =>
        HeaderText.IsName(name) && name is not ("identity" or "none" or "binary" or "utf-8" or "utf8" or "aws-chunked");
}

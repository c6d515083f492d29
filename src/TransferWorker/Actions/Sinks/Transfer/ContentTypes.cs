using Microsoft.AspNetCore.StaticFiles;
using Storage.Common;

namespace TransferWorker.Actions.Sinks.Transfer;

internal static class ContentTypes
{
    private const string Unknown = "application/octet-stream";

    private static readonly Lazy<Dictionary<string, string>> ByExtension = new(() =>
        new(new FileExtensionContentTypeProvider().Mappings, StringComparer.OrdinalIgnoreCase) { [".avif"] = "image/avif", [".heic"] = "image/heic" });

    /// <summary>The source's own type if it says anything, else the one for the file's extension.</summary>
    public static string Choose(string? fromSource, ReadOnlySpan<char> path) =>
        fromSource is { Length: > 0 and <= 255 } and not (Unknown or "binary/octet-stream") && HeaderText.IsValue(fromSource) ? fromSource
        : ByExtension.Value.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(Path.GetExtension(path), out var type) ? type
        : Unknown;
}

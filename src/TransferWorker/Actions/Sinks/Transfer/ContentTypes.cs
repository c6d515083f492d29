using Microsoft.AspNetCore.StaticFiles;
using Storage.Common;

namespace TransferWorker.Actions.Sinks.Transfer;

internal static class ContentTypes
{
    private const string Unknown = "application/octet-stream";
    private const string UnknownInS3 = "binary/octet-stream";
    private const int MaxLength = 255;

    private static readonly Lazy<Dictionary<string, string>> ByExtension = new(CreateMappings);

    /// <summary>The source's own type if it says anything, else the one for the file's extension.</summary>
    public static string Choose(string? fromSource, ReadOnlySpan<char> path)
    {
        if (fromSource is not null && IsUsable(fromSource))
        {
            return fromSource;
        }

        return Find(Path.GetExtension(path)) ?? Unknown;
    }

    /// <summary>The type of an extension with its dot, or null.</summary>
    public static string? Find(ReadOnlySpan<char> extension) =>
        ByExtension.Value.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(extension, out var type) ? type : null;

    private static bool IsUsable(string type) =>
        type.Length is > 0 and <= MaxLength && type != Unknown && type != UnknownInS3 && HeaderText.IsValue(type);

    private static Dictionary<string, string> CreateMappings() =>
        new(new FileExtensionContentTypeProvider().Mappings, StringComparer.OrdinalIgnoreCase)
        {
            [".avif"] = "image/avif",
            [".heic"] = "image/heic",
        };
}

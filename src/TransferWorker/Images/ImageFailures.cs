using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Images;

internal static class ImageFailures
{
    private const string Formats = "JPEG, PNG, WebP, GIF, TIFF or AVIF";

    public static TransferException NoImage() => Permanent(Reason.BadImage, $"The file is not an image. Supply a {Formats} file.");

    public static UndecodableException UnsupportedType(string type) =>
        new($"Renditions cannot be made from {type}. Convert the image to {Formats}.");

    public static UndecodableException RawFormat() => UnsupportedType("a camera's raw format");

    public static UndecodableException NoHevc(string type) => new(
        $"This libvips has no HEVC decoder, which {type} needs. Run the worker on a libvips that has one, "
        + $"as the Dockerfile's 'heic' target does, or convert the image to {Formats}.");

    public static Exception Unreadable(ImageFile file, string? error)
    {
        if (file.HasRareCompression || error?.Contains("not configured", StringComparison.Ordinal) == true)
        {
            return new UndecodableException(
                $"The {file.MediaType} file is compressed in a way that cannot be read ({Cause(error)}). "
                + "Save it with another compression.");
        }

        return Damaged(file, Cause(error));
    }

    public static TransferException DamagedAtEnd(ImageFile file) => Damaged(file, "in its last rows");

    public static TransferException Unwritable(PlannedRendition rendition, string? error) => Permanent(
        Reason.Unsupported,
        $"A rendition of {rendition.Size} could not be written as {rendition.Shape.MediaType} ({Cause(error)}). "
        + "Give it another size or Format.");

    public static TransferException TooManyPixels(Extent size, long maxPixels) => Permanent(
        Reason.TooLarge,
        $"The image is {size}, which is {size.Pixels:N0} pixels, and MaxPixels is {maxPixels:N0}. "
        + $"Raise MaxPixels to {size.Pixels}, or supply a smaller image.");

    public static TransferException SideTooLong(RenditionShape shape, Extent size, int maxSide) => Permanent(
        Reason.TooLarge,
        $"A rendition would be {size}, and a side of {shape.MediaType} has at most {maxSide:N0} pixels. "
        + "Limit both its Width and its Height.");

    public static TransferException HeaderOverBudget(ImageFile file, long budget) => Permanent(
        Reason.TooLarge,
        $"Just opening the {file.MediaType} file may take {Quantities.FormatSize(file.HeaderBytes)}, "
        + $"and ImageMemory is {Quantities.FormatSize(budget)}. "
        + $"Raise ImageMemory to {RoundUp(file.HeaderBytes)}, or supply a smaller file with less metadata.");

    /// <param name="file">The file's address.</param>
    /// <param name="maxLength">The most that may be held.</param>
    /// <param name="neededBudget">Null if the file's length is not known.</param>
    public static TransferException TooLongToHold(SourceAddress file, long maxLength, long? neededBudget)
    {
        var remedy = neededBudget is { } budget
            ? $"Raise MemoryBudget to {RoundUp(budget)}."
            : "Its length was not given. Raise MemoryBudget, of which that limit is a fixed part.";
        return Permanent(Reason.TooLarge, $"{file} is over {Quantities.FormatSize(maxLength)}, and an image is held whole. {remedy}");
    }

    public static TransferException OverBudget(RenderPlan plan, long needed, long budget)
    {
        var otherRemedy = plan.File is { HeldBytesPerPixel: > 0, MediaType: ImageTypes.Jpeg or ImageTypes.Png }
            ? "save the image without progressive or interlaced coding"
            : "make the image or its renditions smaller";
        return Permanent(
            Reason.TooLarge,
            $"The renditions of this {plan.Header.Size} {plan.File.MediaType} file need more than the {Quantities.FormatSize(budget)} "
            + $"of ImageMemory. Raise ImageMemory to {RoundUp(needed)}, or {otherRemedy}.");
    }

    // The image is not at fault, so another replica may try.
    public static TransferException NoLibrary(Exception error) => TransferException.Transient(
        Stage.Image,
        Reason.Unavailable,
        $"libvips could not be loaded. Keep its library beside the executable, and on Linux install libstdc++. "
        + $"Or install the system's libvips, 8.13 or later. {error.Message}");

    private static TransferException Damaged(ImageFile file, string cause) =>
        Permanent(Reason.BadImage, $"The {file.MediaType} file is damaged or cut short ({cause}). Replace it with a whole one.");

    private static TransferException Permanent(Reason reason, string detail) => TransferException.Permanent(Stage.Image, reason, detail);

    private static string RoundUp(long bytes) => $"{(bytes >> 20) + 1}MiB";

    // The first line only names the call.
    private static string Cause(string? error)
    {
        if (error is null)
        {
            return "no detail, as other images were in work";
        }

        var lines = error.Split('\n', StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries);
        return lines.Length >= 2 ? lines[1] : "no detail";
    }
}

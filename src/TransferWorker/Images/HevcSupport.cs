using NetVips;

namespace TransferWorker.Images;

/// <summary>Finds out, once, whether the loaded libvips decodes HEIC.</summary>
/// <remarks>Only trying tells: libvips has the same loader with and without the codec, which may be a plug-in of libheif.</remarks>
internal static class HevcSupport
{
    /// <summary>A black square of 64 pixels in Base64, from <c>vips heifsave --strip --Q 1</c>.</summary>
    public const string Sample = """
        AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAUJtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAAA5waXRtAAAAAAABAAAA
        Imlsb2MAAAAAREAAAQABAAAAAAFmAAEAAAAAAAAAEwAAACNpaW5mAAAAAAABAAAAFWluZmUCAAAAAAEAAGh2YzEAAAAAwmlwcnAAAACkaXBjbwAAAHhodmND
        AQNwAAAAAAAAAAAAHvAA/P34+AAADwMgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQCEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbqSSmubgQEDAgA
        AAMACAAAAwAIQCIAAQAHRAHBcrAiQAAAABRpc3BlAAAAAAAAAEAAAABAAAAAEHBpeGkAAAAAAwgICAAAABZpcG1hAAAAAAAAAAEAAQOBAoMAAAAbbWRhdAAA
        AA8oAa8FGP0BDUn/15Xwk4A=
        """;

    private static readonly Lazy<bool> CanDecode = new(TryDecode);

    /// <summary>The first call blocks.</summary>
    public static bool Detect()
    {
        Libvips.Load();
        return CanDecode.Value;
    }

    private static bool TryDecode()
    {
        using var errors = ErrorScope.Begin();
        try
        {
            var file = new ImageFile(new(Convert.FromBase64String(Sample)), ImageTypes.Heic);
            using var source = new SequenceSource(file, CancellationToken.None);
            using var image = Image.HeifloadSource(source.Source, access: Enums.Access.Sequential, failOn: Enums.FailOn.Error);
            using var pixels = image.CopyMemory();
            return true;
        }
        catch (VipsException)
        {
            return false;
        }
    }
}

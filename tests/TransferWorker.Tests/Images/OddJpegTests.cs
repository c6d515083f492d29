using NetVips;
using TransferWorker.Model;

namespace TransferWorker.Tests.Images;

public sealed class OddJpegTests : RendererTest
{
    private const byte Tables = 0xDB, Scan = 0xDA, Adobe = 0xEE, Comment = 0xFE;

    public static TheoryData<string, string> Oddities => new()
    {
        { "scan header of zeros", "" },
        { "bytes before the tables", "" },
        { "bytes before the scan", "" },
        { "bytes before the scan", "interlace" },
        { "JFIF version", "" },
        { "JFIF version", "interlace" },
        { "Adobe transform", "" },
        { "Adobe transform", "cmyk" },
        { "bytes before the end", "" },
        { "bytes after the end", "" },
        { "bytes after the end", "interlace" },
    };

    [Theory]
    [MemberData(nameof(Oddities))]
    public async Task A_harmless_oddity_changes_no_pixel(string oddity, string kind)
    {
        var plain = Jpeg(kind);

        Assert.Equal(await EncodeAsync(plain, Shape(100)), await EncodeAsync(With(oddity, plain), Shape(100)));
    }

    [Theory]
    [MemberData(nameof(Oddities))]
    public async Task An_oddity_hides_no_lost_pixels(string oddity, string kind)
    {
        var odd = With(oddity, Jpeg(kind));
        var half = odd.Length / 2;

        await RefusalAsync(Reason.BadImage, odd[..half]);
        await RefusalAsync(Reason.BadImage, [.. odd[..half], 0xFF, 0xD9]);
        odd.AsSpan(half, 4096).Fill(0xFF);
        await RefusalAsync(Reason.BadImage, odd);
    }

    [Fact]
    public async Task A_scan_that_lost_its_marker_is_not_taken_for_stray_bytes()
    {
        var bytes = Jpeg("interlace");
        bytes[bytes.AsSpan().LastIndexOf([(byte)0xFF, Scan])] = 0;

        await RefusalAsync(Reason.BadImage, bytes);
    }

    [Theory]
    [InlineData(320)]
    [InlineData(100)]
    [InlineData(10)]
    public async Task Pixels_lost_from_the_last_rows_are_noticed(int width)
    {
        var whole = Jpeg("");

        await RefusalAsync(Reason.BadImage, [.. whole[..^200], 0xFF, 0xD9], Shape(width));
    }

    private static byte[] Jpeg(string kind)
    {
        var picture = Noise(320, 240);
        if (kind != "cmyk")
        {
            return picture.JpegsaveBuffer(interlace: kind == "interlace", keep: Enums.ForeignKeep.None);
        }

        // Marked as YCCK, which is what an unknown transform of four components is taken for.
        var bytes = picture.Colourspace(Enums.Interpretation.Cmyk).JpegsaveBuffer(keep: Enums.ForeignKeep.None);
        bytes[Find(bytes, Adobe) + 15] = 2;
        return bytes;
    }

    private static int Find(byte[] jpeg, byte marker) => jpeg.AsSpan().IndexOf([(byte)0xFF, marker]);

    private static byte[] With(string oddity, byte[] jpeg)
    {
        byte[] stray = [0, 7, 0xFF, 0, 9];
        var scan = Find(jpeg, Scan);
        var tables = Find(jpeg, Tables);
        var data = scan + 2 + jpeg[scan + 3];
        return oddity switch
        {
            "scan header of zeros" => [.. jpeg[..(data - 3)], 0, 0, 0, .. jpeg[data..]],
            "bytes before the tables" => [.. jpeg[..tables], 0xFF, Comment, 0, 2, .. stray, .. jpeg[tables..]],
            "bytes before the scan" => [.. jpeg[..scan], .. stray, .. jpeg[scan..]],
            "JFIF version" => [.. jpeg[..2], 0xFF, 0xE0, 0, 16, .. "JFIF\0"u8, 2, 1, 0, 0, 1, 0, 1, 0, 0, .. jpeg[tables..]],
            "Adobe transform" => [.. jpeg[..2], 0xFF, Adobe, 0, 14, .. "Adobe"u8, 0, 200, 0, 0, 0, 0, 9, .. jpeg[tables..]],
            "bytes before the end" => [.. jpeg[..^2], .. new byte[40], .. jpeg[^2..]],
            _ => [.. jpeg, .. stray, .. jpeg[..200]],
        };
    }
}

using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class RenditionsRow : IRow
{
    private static readonly Rendition[] Renditions = [new("large", 1600, 1200, "jpg"), new("medium", 800, 600, "webp"), new("thumb", 200, 200, "jpg")];

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        using var folder = new TempFolder();
        var photo = await MakePhotoAsync(folder);
        var photos = Enumerable.Range(0, bench.Scaled(16)).Select(number => folder.Write($"photos/{number}.jpg", photo)).ToArray();
        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => MeasureAsync(photos, WorkerAsync)),
            new("vipsthumbnail", Role.Peer, () => MeasureAsync(photos, VipsthumbnailAsync)));
        yield return new Table(
            $"{photos.Length:N0} JPEGs of 4000×3000, three renditions each",
            "A 1600×1200 JPEG, an 800×600 WebP and a cropped 200×200 JPEG, from folder to folder. vipsthumbnail is the system's, and runs once for each size, on one thread. "
                + "TransferWorker decodes each photo once, and also stores the originals and handles their messages.",
            [Wall, Cpu, CpuEach, Peak],
            lines)
        {
            Targets =
            [
                Target.AtMost("CPU against vipsthumbnail", Table.Ratio(lines[0], lines, Cpu), 1.2, Unit.Times),
                Target.AtMost("peak memory", lines[0][Peak], 256 << 20, Unit.Memory),
            ],
        };
    }

    // Soft coloured grain, which compresses about as a photo does.
    private static async Task<byte[]> MakePhotoAsync(TempFolder folder)
    {
        string[][] steps =
        [
            ["gaussnoise", "noise.v", "6000", "1500", "--sigma", "20", "--seed", "1"],
            ["cast", "noise.v", "bytes.v", "uchar"],
            ["bandfold", "bytes.v", "bands.v", "--factor", "3"],
            ["copy", "bands.v", "colour.v", "--interpretation", "srgb"],
            ["resize", "colour.v", "photo.jpg[Q=85]", "2"],
        ];
        foreach (var step in steps)
        {
            await ChildProcess.RunAsync(Tools.Require("debian/vips"), step, folder: folder.Root);
        }

        return await File.ReadAllBytesAsync(folder["photo.jpg"]);
    }

    private static async Task<Sample> MeasureAsync(string[] photos, Func<string[], TempFolder, Task<Sample>> render)
    {
        using var folder = new TempFolder();
        var sample = await render(photos, folder);
        foreach (var rendition in Renditions)
        {
            var headers = await ChildProcess.RunAsync(Tools.Require("debian/vipsheader"), Directory.GetFiles(folder[$"store/{rendition.Name}"]));
            if (headers.Split('\n').Count(header => header.Contains($": {rendition.Width}x{rendition.Height} ", StringComparison.Ordinal)) != photos.Length)
            {
                throw new InvalidDataException($"There should be {photos.Length} renditions of {rendition.Width}x{rendition.Height}, but there are:\n{headers}");
            }
        }

        return sample.Each(photos.Length);
    }

    private static async Task<Sample> WorkerAsync(string[] photos, TempFolder folder)
    {
        var renditions = Renditions.Select(each => $"{each.Name}: {{ Width: {each.Width}, Height: {each.Height}, Fit: cover, Key: '{each.Name}/{{$stem}}.{each.Extension}' }}");
        var config = folder.Write("config.yaml", $$"""
            Routes:
              bench: { Queue: queue, Destination: store, Action: transfer, Key: '{$name}', Renditions: { {{string.Join(", ", renditions)}} } }
            Sources: { photos: { Prefix: '{{new Uri(new Uri(photos[0]), ".").AbsoluteUri}}' } }
            """);
        var messages = folder.Write("messages.jsonl", string.Join('\n', photos.Select(photo => Bodies.Url(new Uri(photo).AbsoluteUri))));
        await ChildProcess.RunAsync(Executable.Native, ["send", "--config", config, "--route", "bench", messages]);
        return await MeasuredProcess.RunAsync(Executable.Native, "run", "--config", config, "--until-empty", "--urls", "http://127.0.0.1:0");
    }

    private static async Task<Sample> VipsthumbnailAsync(string[] photos, TempFolder folder)
    {
        var samples = new List<Sample>();
        foreach (var (name, width, height, extension) in Renditions)
        {
            var output = $"{Directory.CreateDirectory(folder[$"store/{name}"]).FullName}/%s.{extension}[Q=80,strip{(extension == "jpg" ? ",optimize_coding" : "")}]";
            string[] crop = width * 3 == height * 4 ? [] : ["--smartcrop", "centre"];
            samples.Add(await MeasuredProcess.RunAsync(Tools.Require("debian/vipsthumbnail"), ["--vips-concurrency=1", "--size", $"{width}x{height}", .. crop, "-o", output, .. photos]));
        }

        return new Sample { [Wall] = samples.Sum(sample => sample[Wall]), [Cpu] = samples.Sum(sample => sample[Cpu]), [Peak] = samples.Max(sample => sample[Peak]) };
    }

    private sealed record Rendition(string Name, int Width, int Height, string Extension);
}

using System.Text.Json.Nodes;
using TransferWorker.Configuration;

namespace TransferWorker.Cli;

/// <summary>The demo's config, sample files and messages.</summary>
internal sealed class DemoFiles(string folder)
{
    private const int EventCount = 500;
    private const int VideoBytes = 40 * 1024 * 1024;
    private const string Photo = "sunset.png";

    private static readonly string[] PhotoNames = ["front.png", "side.png"];
    private static readonly string[] Products = ["My Product", "Other Product"];
    private static readonly string[] EventNames = ["PageView", "Sign Up"];

    public string Config => Path.Join(folder, ConfigLoader.DefaultFile);

    private string Samples => Path.GetFullPath(Path.Join(folder, "samples"));

    private string SamplesUrl => new Uri(Samples + Path.DirectorySeparatorChar).AbsoluteUri;

    public string MessagesOf(string route) => Path.Join(folder, "messages", $"{route}.jsonl");

    public void Write()
    {
        var config = $$"""
            # Folders stand in for SQS and S3. Put a queue's URL and s3://bucket in their place.
            MemoryBudget: 16MiB

            Routes:
              photos:                          # stores every photo of a listing with a thumbnail, and says so
                Queue: queues/photos
                DeadLetterQueue: queues/photos-dead
                Action: transfer
                ForEach: images
                Destination: store/photos
                Key: "{listingId}/{$index}-{$name}"
                Renditions:
                  thumb: { Width: 320, Key: "{listingId}/thumb/{$index}-{$stem}.webp" }
                Notify:
                  Queue: queues/photos-done
                  Fields: { listing: "{listingId}" }
              events:                          # stores each message itself
                Queue: queues/events
                DeadLetterQueue: queues/events-dead
                Action: archive
                Destination: store/events
                Key: "{product|token}/{eventName|token}/{eventDateUtc:yyyy/MM/dd|optional}/{messageId|lower}.json"
              batches:                         # stores the same messages, many in one object
                Queue: queues/batches
                DeadLetterQueue: queues/batches-dead
                Action: archive
                Destination: store/batches
                Key: "product={product|token}/dt={eventDateUtc:yyyy-MM-dd}/{$batch}.jsonl.gz"
                Batch: { MaxAge: 10s }
              files:                           # stores the file that each message points at
                Queue: queues/files
                DeadLetterQueue: queues/files-dead
                Action: transfer
                Source: "{file.url}"
                Destination: store/files
                Key: "{dealer|slug}/{$name}"
            Sources:                           # nothing is read unless a prefix here allows it
              samples: { Prefix: "{{SamplesUrl}}" }

            """;

        // Someone's own config could name real queues, and must not get sample messages.
        if (HoldsOtherFiles(config))
        {
            throw new UsageException(
                $"{folder} holds something other than an unchanged demo. Name a new or empty folder: transfer-worker demo DIR.");
        }

        Directory.CreateDirectory(Samples);
        File.WriteAllText(Config, config);
        WriteSamples();
        WriteMessages();
    }

    private static string Event(int number) => new JsonObject
    {
        ["messageId"] = $"EVENT-{number:D4}",
        ["product"] = Products[number % 2],
        ["eventName"] = EventNames[number / 2 % 2],
        ["eventDateUtc"] = new DateTime(2026, 4, 11, 2, 0, 0, DateTimeKind.Utc).AddSeconds(number),
    }.ToJsonString();

    private bool HoldsOtherFiles(string demoConfig)
    {
        if (File.Exists(Config))
        {
            return File.ReadAllText(Config) != demoConfig;
        }

        return Directory.Exists(folder) && Directory.EnumerateFileSystemEntries(folder).Any();
    }

    private string Pointer(string dealer, string file) => new JsonObject
    {
        ["dealer"] = dealer,
        ["file"] = new JsonObject { ["url"] = SamplesUrl + Uri.EscapeDataString(file) },
    }.ToJsonString();

    private string Listing() => new JsonObject
    {
        ["listingId"] = "A1",
        ["images"] = new JsonArray([.. PhotoNames.Select(name => new JsonObject { ["url"] = SamplesUrl + name })]),
    }.ToJsonString();

    private void WriteMessages()
    {
        string[] files =
        [
            Pointer("North Motors", "price list.csv"),
            Pointer("North Motors", "tour.mp4"),
            Pointer("Café Autos", "logo.svg"),
        ];

        Directory.CreateDirectory(Path.Join(folder, "messages"));
        File.WriteAllLines(MessagesOf("events"), Enumerable.Range(0, EventCount).Select(Event));
        File.WriteAllLines(MessagesOf("batches"), Enumerable.Range(0, EventCount).Select(Event));
        File.WriteAllLines(MessagesOf("files"), files);
        File.WriteAllLines(MessagesOf("photos"), [Listing()]);
    }

    private void WriteSamples()
    {
        File.WriteAllText(Path.Join(Samples, "price list.csv"), "model,price\nhatchback,14900\nestate,21400\n");
        File.WriteAllText(
            Path.Join(Samples, "logo.svg"),
            """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="teal"/></svg>""");
        Array.ForEach(PhotoNames, WritePhoto);
        WriteVideo();
    }

    private void WritePhoto(string name)
    {
        using var resource = typeof(DemoFiles).Assembly.GetManifestResourceStream(Photo)!;
        using var photo = File.Create(Path.Join(Samples, name));
        resource.CopyTo(photo);
    }

    // Noise, not a film. It only has to be larger than the memory budget.
    private void WriteVideo()
    {
        using var video = File.Create(Path.Join(Samples, "tour.mp4"));
        var random = new Random(1);
        var chunk = new byte[64 * 1024];
        while (video.Position < VideoBytes)
        {
            random.NextBytes(chunk);
            video.Write(chunk);
        }
    }
}

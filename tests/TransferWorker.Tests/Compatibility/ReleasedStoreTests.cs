namespace TransferWorker.Tests.Compatibility;

public sealed class ReleasedStoreTests : ReleaseRig
{
    private static readonly string[] Routes = ["events", "files", "orders"];

    [Fact]
    public async Task The_gateway_lists_and_serves_every_object()
    {
        Restore("store", "store");
        await using var worker = Executable.Start(Variables, "run");
        using var gateway = GatewayClient.Create(await worker.GatewayUrlAsync());

        foreach (var route in Routes)
        {
            var keys = KeysIn(Fixture($"store/{route}"));
            var listing = await gateway.GetAsync($"/files/{route}").GivesAsync(200);
            Assert.Equal(keys, listing.Each("key"));
            foreach (var key in keys)
            {
                var path = string.Join('/', key.Split('/').Select(Uri.EscapeDataString));
                Assert.Equal(File.ReadAllBytes(Fixture($"store/{route}/{key}")), await gateway.GetByteArrayAsync($"/files/{route}/{path}"));
            }
        }
    }

    [Fact]
    public async Task IfExists_skip_finds_every_object_and_writes_none()
    {
        Restore("store", "store");
        Restore("queues", "queues");
        foreach (var route in Routes)
        {
            Variables[$"Routes__{route}__IfExists"] = "skip";
        }

        var summary = Summary(await RunAsync("run --until-empty"));

        var messages = Directory.GetFiles(Fixture("queues"), "*.msg", SearchOption.AllDirectories);
        Assert.Equal(messages.Length, summary.GetProperty("skipped").GetInt32());
        Assert.All(KeysIn(Folder["store"]), key => Assert.Equal(DateTime.UnixEpoch, File.GetLastWriteTimeUtc(Folder[$"store/{key}"])));
    }

    [Fact]
    public async Task The_same_logs_give_the_same_ids_and_documents()
    {
        await SendLogsAsync();

        await RunAsync("run --until-empty");

        var lines = BulkRequests.SelectMany(body => body.Split('\n', StringSplitOptions.RemoveEmptyEntries));
        var rows = lines.Chunk(2).Select(actionAndDocument => string.Join('\t', actionAndDocument));
        Assert.Equal(File.ReadAllLines(Fixture("documents.tsv")), rows.Order(StringComparer.Ordinal));
    }
}

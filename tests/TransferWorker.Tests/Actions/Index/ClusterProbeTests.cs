namespace TransferWorker.Tests.Actions.Index;

public sealed class ClusterProbeTests(OpenSearchServer search) : Rig, IClassFixture<OpenSearchServer>
{
    [Fact]
    public async Task Check_leaves_no_index_and_no_document()
    {
        await search.StartAsync();
        await search.CallAsync("PUT", "/kept", """{"aliases":{"kept-alias":{}}}""");
        await search.CallAsync("PUT", "/_index_template/kept", """{"index_patterns":["kept-stream"],"data_stream":{}}""");

        foreach (var index in new[] { "kept", "kept-alias", "kept-stream", "kept-{date:yyyy}" })
        {
            ConfigureRoute($"Action: index, Destination: '{search.Url}', Index: '{index}'", "Sources: { s: { Prefix: 's3://' } }");
            Assert.Contains("maybe r destination: ", await RunAsync("check"));
        }

        var indexes = await search.CallAsync("GET", "/*kept*?expand_wildcards=all");
        Assert.Equal(["kept"], indexes.EnumerateObject().Select(index => index.Name));
        Assert.Equal(0, await search.CountAsync("kept"));
    }
}

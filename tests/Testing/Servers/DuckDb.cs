namespace Testing.Servers;

/// <summary>Reads batches as an analyst would.</summary>
public static class DuckDb
{
    /// <summary>Copies a bucket's objects under a prefix to a folder, and returns the rows of a query there, as lines of CSV.</summary>
    public static async Task<string[]> QueryAsync(TestBucket bucket, string prefix, string query)
    {
        using var folder = new TempFolder();
        await Parallel.ForEachAsync(await bucket.KeysAsync(prefix), async (key, _) => folder.Write(key, await bucket.BytesAsync(key)));

        // It must fetch no extension.
        var output = await ChildProcess.RunAsync(
            Tools.Require("duckdb/bin/duckdb"), ["-csv", "-noheader", "-c", $"SET autoinstall_known_extensions = false; {query}"], folder: folder.Root);
        return output.Split('\n', StringSplitOptions.RemoveEmptyEntries);
    }
}

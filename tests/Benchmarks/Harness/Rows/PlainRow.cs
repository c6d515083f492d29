namespace Benchmarks.Rows;

/// <summary>The archive and the transfer without TLS, whose cost all contenders share.</summary>
internal sealed class PlainRow : IRow
{
    public IAsyncEnumerable<Table> RunAsync(Bench bench) =>
        new ArchiveRow(Backends.PlainHttp).RunAsync(bench).Concat(new TransferRow(Backends.PlainHttp).RunAsync(bench));
}

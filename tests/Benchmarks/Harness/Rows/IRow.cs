namespace Benchmarks.Rows;

/// <summary>One kind of work, measured. Program.cs gives it its name.</summary>
internal interface IRow
{
    IAsyncEnumerable<Table> RunAsync(Bench bench);
}

using System.Text.Json;
using System.Text.Json.Serialization;

namespace Benchmarks.Reporting;

/// <summary>A row's last results, with every run's figures, as kept in artifacts/bench.</summary>
internal sealed record RowResult(Setup Setup, List<Table> Tables)
{
    private static readonly string Folder = Path.Join(TestEnvironment.Root, "artifacts", "bench");
    private static readonly JsonSerializerOptions Json = new() { WriteIndented = true, Converters = { new JsonStringEnumConverter() } };

    public static RowResult? Load(string row) => File.Exists(FileOf(row)) ? JsonSerializer.Deserialize<RowResult>(File.ReadAllText(FileOf(row)), Json) : null;

    public void Save(string row)
    {
        Directory.CreateDirectory(Folder);
        File.WriteAllText(FileOf(row), JsonSerializer.Serialize(this, Json));
    }

    private static string FileOf(string row) => Path.Join(Folder, row + ".json");
}

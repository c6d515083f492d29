using System.Text.Json;
using Benchmarks.Contenders;
using Benchmarks.Contenders.Workers;

var order = JsonSerializer.Deserialize(args[1], HarnessJson.Default.Order)!;
await (args[0] switch
{
    "conventional-archive" => ConventionalWorker.ArchiveAsync(order),
    "conventional-transfer" => ConventionalWorker.TransferAsync(order),
    "conventional-batches" => ConventionalBatcher.RunAsync(order),
    "conventional-gateway" => ConventionalGateway.RunAsync(order),
    "floor" => FloorLoop.RunAsync(order),
    _ => throw new ArgumentException($"There is no native peer '{args[0]}'. scripts/bench starts this program."),
});

using System.Text.Json;
using Benchmarks.Contenders;
using Benchmarks.Contenders.Operations;

// One contender to a process, which loads only that contender's libraries.
var order = JsonSerializer.Deserialize<Order>(args[1])!;
await (args[0] switch
{
    "fields-template" => WarmLoop.RunAsync(order, Keys.TemplateFromFields()),
    "fields-strings" => WarmLoop.RunAsync(order, Keys.StringsFromFields()),
    "json-template" => WarmLoop.RunAsync(order, Keys.TemplateFromJson(order)),
    "json-strings" => WarmLoop.RunAsync(order, Keys.StringsFromJson(order)),
    "put-core" => WarmLoop.RunAsync(order, CoreCalls.Put(order)),
    "put-sdk" => WarmLoop.RunAsync(order, SdkCalls.Put(order)),
    "put-minio" => WarmLoop.RunAsync(order, MinioCalls.Put(order)),
    "put-bare" => WarmLoop.RunAsync(order, BareCalls.Put(order)),
    "get-bare" => WarmLoop.RunAsync(order, BareCalls.Get(order)),
    "queue-bare" => WarmLoop.RunAsync(order, BareQueueCalls.ReceiveAndDelete(order)),
    "roundtrip-core" => WarmLoop.RunAsync(order, CoreCalls.RoundTrip(order)),
    "roundtrip-sdk" => WarmLoop.RunAsync(order, SdkCalls.RoundTrip(order)),
    "roundtrip-minio" => WarmLoop.RunAsync(order, MinioCalls.RoundTrip(order)),
    "logs-ours" => WarmLoop.RunAsync(order, LogParsers.Ours(order)),
    "logs-csvhelper" => WarmLoop.RunAsync(order, LogParsers.WithCsvHelper(order)),
    "logs-sep" => WarmLoop.RunAsync(order, LogParsers.WithSep(order)),
    "reply-ours" => WarmLoop.RunAsync(order, LogParsers.OurReplyCheck()),
    "reply-document" => WarmLoop.RunAsync(order, LogParsers.DocumentReplyCheck()),
    _ => throw new ArgumentException($"There is no contender '{args[0]}'. scripts/bench starts this program."),
});

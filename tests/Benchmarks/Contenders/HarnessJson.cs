using System.Text.Json.Serialization;

namespace Benchmarks.Contenders;

/// <summary>What passes between the harness and a contender. A native contender has no reflection to serialize it with.</summary>
[JsonSerializable(typeof(Order))]
[JsonSerializable(typeof(HeapReport))]
internal sealed partial class HarnessJson : JsonSerializerContext;

namespace TransferWorker.Model;

/// <summary>What a check found to work.</summary>
/// <param name="Proved">What it saw.</param>
/// <param name="NotProved">What real work needs beyond that, or null if the check covers it all.</param>
internal sealed record Proof(string Proved, string? NotProved = null);

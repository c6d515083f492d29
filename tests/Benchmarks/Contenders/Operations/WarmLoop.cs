using System.Diagnostics;
using System.Runtime;

namespace Benchmarks.Contenders.Operations;

/// <summary>One numbered call of what is measured.</summary>
internal delegate ValueTask Operation(int number);

/// <summary>Warms an operation up and then repeats it, pausing before and after so that the harness can read its CPU time.</summary>
public static class WarmLoop
{
    public const string Ready = "ready";
    public const string SecondsPrefix = "seconds ";

    private const int WarmUpRounds = 6;

    // The runtime recompiles hot methods in two steps, each after 100 ms with no new method.
    private static readonly TimeSpan CompilerPause = TimeSpan.FromMilliseconds(120);

    internal static async Task RunAsync(Order order, Operation operation)
    {
        for (var round = 0; round < WarmUpRounds; round++)
        {
            await RepeatAsync(operation, round * order.WarmUps / WarmUpRounds, (round + 1) * order.WarmUps / WarmUpRounds, order.Concurrency);
            await LetCompilerFinishAsync();
        }

        // The first report compiles the code that writes one, which would otherwise count as the operation's CPU time.
        HeapReport.Start().PrintChange();
        GC.Collect();
        Console.WriteLine(Ready);
        Console.ReadLine();

        var (heap, startedAt) = (HeapReport.Start(), Stopwatch.GetTimestamp());
        await RepeatAsync(operation, order.WarmUps, order.WarmUps + order.Count, order.Concurrency);
        var elapsed = Stopwatch.GetElapsedTime(startedAt);
        heap.PrintChange();
        Console.WriteLine(SecondsPrefix + elapsed.TotalSeconds);
        Console.ReadLine();
    }

    private static async Task LetCompilerFinishAsync()
    {
        for (var compiled = -1L; compiled != JitInfo.GetCompiledMethodCount(); await Task.Delay(CompilerPause))
        {
            compiled = JitInfo.GetCompiledMethodCount();
        }
    }

    private static Task RepeatAsync(Operation operation, int from, int to, int lanes) => Task.WhenAll(Enumerable.Range(0, lanes).Select(async lane =>
    {
        for (var number = from + lane; number < to; number += lanes)
        {
            await operation(number);
        }
    }));
}

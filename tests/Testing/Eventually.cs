using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Testing;

/// <summary>Waits for a condition. The limit only ends a test that has failed; it measures no speed.</summary>
public static class Eventually
{
    public static Task True(Func<bool> condition, int seconds = 60, [CallerArgumentExpression(nameof(condition))] string what = "") =>
        True(() => Task.FromResult(condition()), seconds, what);

    public static async Task True(Func<Task<bool>> condition, int seconds = 60, [CallerArgumentExpression(nameof(condition))] string what = "")
    {
        for (var waited = Stopwatch.StartNew(); !await condition(); await Task.Delay(TimeSpan.FromMilliseconds(20 + Math.Min(waited.ElapsedMilliseconds / 20, 500))))
        {
            if (waited.Elapsed.TotalSeconds > seconds)
            {
                throw new TimeoutException($"Still false after {seconds} s: {what}");
            }
        }
    }
}

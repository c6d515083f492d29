using System.Globalization;
using System.Text.RegularExpressions;

namespace TransferWorker.Configuration;

/// <summary>Sizes and durations as people write them.</summary>
internal static partial class Quantities
{
    private static readonly string[] BinaryUnits = ["B", "KiB", "MiB", "GiB", "TiB"];

    public static long ParseSize(string text)
    {
        var match = SizeSyntax().Match(text);
        if (!match.Success)
        {
            throw new FormatException($"'{text}' is not a size. Write it like 64MiB, 64MB or 65536.");
        }

        var unitBase = match.Groups["binary"].Success ? 1024 : 1000;
        var power = PowerOf(match.Groups["prefix"].Value);
        return (long)(ParseNumber(match.Groups["number"].Value) * Math.Pow(unitBase, power));
    }

    public static TimeSpan ParseDuration(string text)
    {
        var hasThreeParts = text.Count(character => character == ':') == 2;
        if (hasThreeParts && TimeSpan.TryParseExact(text, ["c", @"h\:mm\:ss"], CultureInfo.InvariantCulture, out var duration))
        {
            return duration;
        }

        var match = DurationSyntax().Match(text == "0" ? "0s" : text);
        if (!match.Success)
        {
            throw new FormatException($"'{text}' is not a duration. Write it like 500ms, 30s, 5m, 1h30m or 00:00:30.");
        }

        var numbers = match.Groups["number"].Captures;
        var units = match.Groups["unit"].Captures;
        var seconds = 0.0;
        for (var i = 0; i < numbers.Count; i++)
        {
            seconds += ParseNumber(numbers[i].Value) * SecondsPer(units[i].Value);
        }

        return TimeSpan.FromSeconds(seconds);
    }

    public static string FormatSize(double bytes)
    {
        var power = Math.Clamp((int)(Math.Log2(Math.Max(bytes, 1)) / 10), 0, BinaryUnits.Length - 1);
        return string.Create(CultureInfo.InvariantCulture, $"{bytes / Math.Pow(1024, power):0.#} {BinaryUnits[power]}");
    }

    public static string FormatDuration(TimeSpan time) => string.Create(CultureInfo.InvariantCulture, $"{time.TotalSeconds}s");

    private static double ParseNumber(string text) => double.Parse(text, CultureInfo.InvariantCulture);

    private static int PowerOf(string prefix) => prefix.ToLowerInvariant() switch
    {
        "k" => 1,
        "m" => 2,
        "g" => 3,
        "t" => 4,
        _ => 0,
    };

    private static double SecondsPer(string unit) => unit.ToLowerInvariant() switch
    {
        "ms" => 0.001,
        "s" or "sec" => 1,
        "m" or "min" => 60,
        _ => 3600,
    };

    [GeneratedRegex(
        @"^(?<number>[0-9]{1,15}(\.[0-9]{1,6})?)\s*((?<prefix>[kmgt])(?<binary>i)?)?b?\z",
        RegexOptions.IgnoreCase | RegexOptions.ExplicitCapture)]
    private static partial Regex SizeSyntax();

    [GeneratedRegex(
        @"^((?<number>[0-9]{1,7}(\.[0-9]{1,3})?)\s*(?<unit>ms|sec|min|s|m|h)\s*){1,4}\z",
        RegexOptions.IgnoreCase | RegexOptions.ExplicitCapture)]
    private static partial Regex DurationSyntax();
}

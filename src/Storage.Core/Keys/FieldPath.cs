using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using System.Text.RegularExpressions;

namespace Storage.Core.Keys;

/// <summary>Parses the path of a JSON field, such as <c>a[0].b</c>.</summary>
internal static partial class FieldPath
{
    private const string Name = @"(?<step>[^.\[\]]+)";
    private const string Index = @"(?<step>\[[0-9]{1,9}\])";

    public static bool TryParse(string path, [NotNullWhen(true)] out FieldStep[]? steps)
    {
        var match = Syntax().Match(path);
        steps = match.Success ? [.. match.Groups["step"].Captures.Select(ToStep)] : null;
        return steps is not null;
    }

    private static FieldStep ToStep(Capture step) => step.Value.StartsWith('[')
        ? FieldStep.ForIndex(int.Parse(step.ValueSpan[1..^1], CultureInfo.InvariantCulture))
        : FieldStep.ForName(step.Value);

    [GeneratedRegex($@"^({Name}|{Index})(\.{Name}|{Index})*\z", RegexOptions.ExplicitCapture)]
    private static partial Regex Syntax();
}

using System.Buffers;
using System.Text.Unicode;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>What makes a key safe in every store, and unable to leave its prefix.</summary>
internal static class KeyRules
{
    public static TemplateProblem Check(ReadOnlySpan<char> key)
    {
        if (key.Length > KeyTemplate.MaxKeyLength)
        {
            return TemplateProblem.TooLong;
        }

        if (key.ContainsAnyExcept(Characters.PrintableAscii))
        {
            var problem = CheckUnusualCharacters(key);
            if (problem != TemplateProblem.None)
            {
                return problem;
            }
        }

        // Nearly every key can be passed without taking it apart.
        if (!MayHaveInvalidSegment(key))
        {
            return TemplateProblem.None;
        }

        foreach (var segment in key.Split('/'))
        {
            if (key[segment] is "" or "." or "..")
            {
                return TemplateProblem.InvalidSegment;
            }
        }

        return TemplateProblem.None;
    }

    private static bool MayHaveInvalidSegment(ReadOnlySpan<char> key) =>
        key.IsEmpty
        || key[0] is '/' or '.'
        || key[^1] == '/'
        || key.Contains("//", StringComparison.Ordinal)
        || key.Contains("/.", StringComparison.Ordinal);

    private static TemplateProblem CheckUnusualCharacters(ReadOnlySpan<char> key)
    {
        if (key.ContainsAny(Characters.Control))
        {
            return TemplateProblem.InvalidCharacter;
        }

        Span<byte> utf8 = stackalloc byte[KeyTemplate.MaxKeyLength];
        return Utf8.FromUtf16(key, utf8, out _, out _, replaceInvalidSequences: false) switch
        {
            OperationStatus.Done => TemplateProblem.None,
            OperationStatus.DestinationTooSmall => TemplateProblem.TooLong,
            _ => TemplateProblem.InvalidCharacter,
        };
    }
}

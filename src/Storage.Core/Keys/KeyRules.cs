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

        if (key.ContainsAnyExcept(Characters.PrintableAscii) && CheckUnusualCharacters(key) is not TemplateProblem.None and var problem)
        {
            return problem;
        }

        // Nearly every key can be passed without taking it apart.
        if (key is [not ('/' or '.'), .., not '/'] && !key.Contains("//", StringComparison.Ordinal) && !key.Contains("/.", StringComparison.Ordinal))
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

    private static TemplateProblem CheckUnusualCharacters(ReadOnlySpan<char> key)
    {
        if (key.ContainsAny(Characters.Control))
        {
            return TemplateProblem.InvalidCharacter;
        }

        return Utf8.FromUtf16(key, stackalloc byte[KeyTemplate.MaxKeyLength], out _, out _, replaceInvalidSequences: false) switch
        {
            OperationStatus.Done => TemplateProblem.None,
            OperationStatus.DestinationTooSmall => TemplateProblem.TooLong,
            _ => TemplateProblem.InvalidCharacter,
        };
    }
}

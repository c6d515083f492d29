using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Reads one parameter of a URL's query.</summary>
internal static class UrlQuery
{
    /// <summary>Appends the first value with this very name, else with it in any letter case, percent-decoded.</summary>
    public static TemplateProblem AppendParameter(ref TextBuilder text, scoped ReadOnlySpan<char> url, string name)
    {
        var query = CutQuery(url);

        // Decoding never lengthens text. The free space holds each name in turn, and then the value.
        var space = text.Reserve(query.Length);
        if (!TryFind(query, name, StringComparison.Ordinal, space, out var value))
        {
            TryFind(query, name, StringComparison.OrdinalIgnoreCase, space, out value);
        }

        Uri.TryUnescapeDataString(query[value], space, out var written);
        text.Length += written;
        return written == 0 ? TemplateProblem.MissingValue : TemplateProblem.None;
    }

    private static ReadOnlySpan<char> CutQuery(ReadOnlySpan<char> url)
    {
        var fragment = url.IndexOf('#');
        if (fragment >= 0)
        {
            url = url[..fragment];
        }

        var mark = url.IndexOf('?');
        return mark < 0 ? default : url[(mark + 1)..];
    }

    private static bool TryFind(ReadOnlySpan<char> query, string name, StringComparison comparison, Span<char> space, out Range value)
    {
        foreach (var parameter in query.Split('&'))
        {
            var nameLength = query[parameter].IndexOf('=');
            if (nameLength < 0)
            {
                continue;
            }

            Uri.TryUnescapeDataString(query[parameter][..nameLength], space, out var written);
            if (MemoryExtensions.Equals(space[..written], name, comparison))
            {
                value = (parameter.Start.Value + nameLength + 1)..parameter.End;
                return true;
            }
        }

        value = default;
        return false;
    }
}

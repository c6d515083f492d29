using System.Buffers;
using Storage.Common;

namespace Storage.Core.S3.Signing;

/// <summary>Writes paths and queries the one way that is both sent and signed. Nothing is normalised.</summary>
internal static class UriText
{
    private const string UnreservedCharacters = "-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

    private static readonly SearchValues<char> Unreserved = SearchValues.Create(UnreservedCharacters);
    private static readonly SearchValues<char> UnreservedOrSlash = SearchValues.Create(UnreservedCharacters + "/");

    public static void AppendPath(ref TextBuilder text, scoped ReadOnlySpan<char> path) => text.AppendEscaped(path, UnreservedOrSlash);

    public static void AppendComponent(ref TextBuilder text, scoped ReadOnlySpan<char> value) => text.AppendEscaped(value, Unreserved);

    public static void AppendQuery(ref TextBuilder text, QueryList query)
    {
        var start = text.Length;
        foreach (var (name, value) in query.Sorted)
        {
            if (text.Length > start)
            {
                text.Append('&');
            }

            text.Append(name);
            text.Append('=');
            text.Append(value);
        }
    }
}

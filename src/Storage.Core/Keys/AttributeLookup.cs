using System.Text;

namespace Storage.Core.Keys;

/// <summary>Finds an attribute by its exact name, or else the first that has the name in another letter case.</summary>
internal static class AttributeLookup
{
    private const int MaxStackChars = 256;

    public static string? Find(ReadOnlySpan<KeyValuePair<string, string>> attributes, string name)
    {
        string? inOtherCase = null;
        foreach (ref readonly var attribute in attributes)
        {
            if (attribute.Key == name)
            {
                return attribute.Value;
            }

            if (inOtherCase is null && attribute.Key.Equals(name, StringComparison.OrdinalIgnoreCase))
            {
                inOtherCase = attribute.Value;
            }
        }

        return inOtherCase;
    }

    public static ReadOnlyMemory<byte> Find(ReadOnlySpan<KeyValuePair<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>>> attributes, string name)
    {
        ReadOnlyMemory<byte>? inOtherCase = null;
        var buffer = name.Length <= MaxStackChars ? stackalloc char[name.Length] : new char[name.Length];
        foreach (ref readonly var attribute in attributes)
        {
            if (!Encoding.UTF8.TryGetChars(attribute.Key.Span, buffer, out var length))
            {
                continue;
            }

            ReadOnlySpan<char> key = buffer[..length];
            if (key.SequenceEqual(name))
            {
                return attribute.Value;
            }

            if (inOtherCase is null && key.Equals(name, StringComparison.OrdinalIgnoreCase))
            {
                inOtherCase = attribute.Value;
            }
        }

        return inOtherCase.GetValueOrDefault();
    }
}

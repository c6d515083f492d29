using System.Buffers;
using System.Text;

namespace Storage.Common;

/// <summary>Builds text on the stack, and moves to a pooled array only if it outgrows it.</summary>
internal ref struct TextBuilder(Span<char> initial)
{
    private const string HexDigits = "0123456789ABCDEF";

    private Span<char> _chars = initial;
    private char[]? _rented;

    public int Length { get; set; }

    public readonly Span<char> Text => _chars[..Length];

    public void Append(char value)
    {
        Reserve(1)[0] = value;
        Length++;
    }

    public void Append(scoped ReadOnlySpan<char> value)
    {
        value.CopyTo(Reserve(value.Length));
        Length += value.Length;
    }

    /// <summary>Appends text with the UTF-8 bytes of every character outside <paramref name="allowed"/> as <c>%XX</c>.</summary>
    public void AppendEscaped(scoped ReadOnlySpan<char> value, SearchValues<char> allowed)
    {
        Span<byte> utf8 = stackalloc byte[4];
        var next = value.IndexOfAnyExcept(allowed);
        while (next >= 0)
        {
            Append(value[..next]);
            if (Rune.DecodeFromUtf16(value[next..], out var rune, out var used) != OperationStatus.Done)
            {
                throw new ArgumentException("The text holds half of a surrogate pair, which UTF-8 cannot express.");
            }

            var byteCount = rune.EncodeToUtf8(utf8);
            foreach (var octet in utf8[..byteCount])
            {
                Append(['%', HexDigits[octet >> 4], HexDigits[octet & 15]]);
            }

            value = value[(next + used)..];
            next = value.IndexOfAnyExcept(allowed);
        }

        Append(value);
    }

    /// <summary>Free space of at least <paramref name="count"/> characters. Add what was written to <see cref="Length"/>.</summary>
    public Span<char> Reserve(int count)
    {
        if (_chars.Length - Length < count)
        {
            Grow(Length + count);
        }

        return _chars[Length..];
    }

    public override readonly string ToString() => new(Text);

    public void Dispose()
    {
        if (_rented is { } rented)
        {
            _rented = null;
            ArrayPool<char>.Shared.Return(rented);
        }
    }

    private void Grow(int needed)
    {
        var larger = ArrayPool<char>.Shared.Rent(Math.Max(needed, _chars.Length * 2));
        Text.CopyTo(larger);
        Dispose();
        _rented = larger;
        _chars = larger;
    }
}

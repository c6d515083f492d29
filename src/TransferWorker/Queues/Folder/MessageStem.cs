using System.Globalization;

namespace TransferWorker.Queues.Folder;

/// <summary>
/// The part of a message's file name that never changes. It sorts as the name does, in the order of sending. As numbers it
/// takes a fifth of the memory of its text, and a listing makes no garbage.
/// </summary>
internal readonly record struct MessageStem(ulong Sequence, ulong IdHigh, ulong IdLow, ulong Group) : IComparable<MessageStem>
{
    public const int Length = 69;

    public static bool operator <(MessageStem left, MessageStem right) => left.CompareTo(right) < 0;

    public static bool operator >(MessageStem left, MessageStem right) => left.CompareTo(right) > 0;

    public static bool operator <=(MessageStem left, MessageStem right) => left.CompareTo(right) <= 0;

    public static bool operator >=(MessageStem left, MessageStem right) => left.CompareTo(right) >= 0;

    /// <summary>Takes a name that passes <see cref="MessageFile.IsName"/>: 19 digits, 32 in hex and 16 in hex, with dashes between.</summary>
    public static MessageStem Parse(ReadOnlySpan<char> name) => new(
        Sequence: ulong.Parse(name[..19], NumberStyles.None, CultureInfo.InvariantCulture),
        IdHigh: ParseHex(name[20..36]),
        IdLow: ParseHex(name[36..52]),
        Group: ParseHex(name[53..Length]));

    public int CompareTo(MessageStem other) =>
        (Sequence, IdHigh, IdLow, Group).CompareTo((other.Sequence, other.IdHigh, other.IdLow, other.Group));

    public override string ToString() => $"{Sequence:D19}-{IdHigh:x16}{IdLow:x16}-{Group:x16}";

    private static ulong ParseHex(ReadOnlySpan<char> digits) => ulong.Parse(digits, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
}

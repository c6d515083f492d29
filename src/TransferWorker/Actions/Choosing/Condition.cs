using System.Buffers;
using Storage.Core.Keys;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Actions.Choosing;

/// <summary>One field of a route's <c>When</c>, and the values that it may have. A <c>*</c> in a value stands for any text.</summary>
internal sealed class Condition
{
    private const int MaxStackChars = 256;

    // Each value's texts between its stars.
    private readonly string[][] _patterns;

    /// <exception cref="FormatException">The name is not one that a template could read from a message.</exception>
    public Condition(string name, string[] values)
    {
        Name = name;
        Value = new TextTemplate($"{{{name}}}");
        if (Value.FirstPathPlaceholder is not null || Value.ReadsItem || Value.ListPlaceholders().Count != 1)
        {
            throw new FormatException("When reads the message: a field, $attr.Name, $envelope.Name or $body.");
        }

        if (name.EndsWith("|lower", StringComparison.OrdinalIgnoreCase) && values.Any(value => value.Any(char.IsUpper)))
        {
            throw new FormatException("After |lower, a value with capitals can never match. Write it in lower case.");
        }

        _patterns = Array.ConvertAll(values, value => value.Split('*'));
    }

    public string Name { get; }

    public TextTemplate Value { get; }

    public bool Matches(MessageContent message)
    {
        if (Value.ReadsJson && !message.IsJson)
        {
            return false;
        }

        Span<char> text = stackalloc char[MaxStackChars];
        if (Value.TryWrite(message.Input, text, out var length, out var error))
        {
            return Allows(text[..length]);
        }

        // The value may lie in the part that was not read, and a guess could drop the message.
        var readsBody = Value.ReadsJson || Name.StartsWith("$body", StringComparison.OrdinalIgnoreCase);
        if (message.IsPartial && readsBody && error.Problem == TemplateProblem.MissingValue)
        {
            throw MessageTemplates.Explain("When", error, message.Input);
        }

        return error.Problem == TemplateProblem.TooLong && MatchesLong(message, length);
    }

    public bool Allows(ReadOnlySpan<char> value)
    {
        foreach (var pattern in _patterns)
        {
            if (Fits(value, pattern))
            {
                return true;
            }
        }

        return false;
    }

    private static bool Fits(ReadOnlySpan<char> value, string[] pattern)
    {
        if (pattern.Length == 1 || !value.StartsWith(pattern[0]))
        {
            return value.SequenceEqual(pattern[0]);
        }

        value = value[pattern[0].Length..];
        foreach (var piece in pattern.AsSpan(1..^1))
        {
            var at = value.IndexOf(piece);
            if (at < 0)
            {
                return false;
            }

            value = value[(at + piece.Length)..];
        }

        return value.EndsWith(pattern[^1]);
    }

    private bool MatchesLong(MessageContent message, int length)
    {
        var text = ArrayPool<char>.Shared.Rent(length);
        var matches = Value.TryWrite(message.Input, text, out _, out _) && Allows(text.AsSpan(0, length));
        ArrayPool<char>.Shared.Return(text);
        return matches;
    }
}

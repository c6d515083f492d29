using System.Diagnostics.CodeAnalysis;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Remembers what templates have read from one message, for the many items of its list. Safe to share between threads.</summary>
/// <remarks>Without it each item would read the whole message again, and a list would take time by the square of its length.</remarks>
[Experimental(Experiments.DiagnosticId)]
public sealed class TemplateMemo
{
    private readonly Lock _lock = new();
    private readonly List<(TextTemplate Template, KnownValue[]? Values)> _entries = [];

    /// <summary>Null if the message cannot be read.</summary>
    internal KnownValue[]? GetValues(TextTemplate template, scoped in TemplateInput input)
    {
        lock (_lock)
        {
            foreach (var entry in _entries)
            {
                if (entry.Template == template)
                {
                    return entry.Values;
                }
            }

            var values = template.ReadMessageValues(input);
            _entries.Add((template, values));
            return values;
        }
    }
}

/// <summary>What a placeholder gave.</summary>
internal readonly record struct KnownValue(string Text, TemplateProblem Problem, bool DropsSegment, bool IsUnread)
{
    public TemplateProblem AppendTo(ref TextBuilder text, out bool dropsSegment, out bool isUnread)
    {
        text.Append(Text);
        dropsSegment = DropsSegment;
        isUnread = IsUnread;
        return Problem;
    }
}

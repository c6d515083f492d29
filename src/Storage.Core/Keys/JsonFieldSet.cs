using System.Diagnostics.CodeAnalysis;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>A fixed set of JSON fields, found in one pass as a template finds its own. Safe to share between threads.</summary>
/// <remarks>Names match in any letter case, and an exact match wins.</remarks>
[Experimental(Experiments.DiagnosticId)]
public sealed class JsonFieldSet
{
    /// <summary>How deeply a document may be nested.</summary>
    public const int MaxDepth = JsonFieldReader.MaxDepth;

    private readonly FieldStep[][] _paths;

    /// <summary>Compiles the fields' paths.</summary>
    /// <param name="paths">From 1 to 32 paths such as <c>a[0].b</c>, each of at most 16 steps.</param>
    /// <exception cref="FormatException">A path is malformed or too deep.</exception>
    public JsonFieldSet(params string[] paths)
    {
        ArgumentNullException.ThrowIfNull(paths);
        ArgumentOutOfRangeException.ThrowIfZero(paths.Length, nameof(paths));
        ArgumentOutOfRangeException.ThrowIfGreaterThan(paths.Length, JsonFieldReader.MaxFields, nameof(paths));
        _paths = Array.ConvertAll(paths, Parse);
    }

    /// <summary>The number of fields.</summary>
    public int Count => _paths.Length;

    /// <summary>Finds the fields without allocating. The JSON is read only as far as the last one.</summary>
    /// <param name="json">UTF-8 JSON, without a byte order mark.</param>
    /// <param name="isPartial">Whether it is only the start of a document.</param>
    /// <param name="found">Receives <see cref="Count"/> fields, in the order of their paths.</param>
    /// <returns>Whether the part that was read is valid JSON.</returns>
    public bool TryRead(ReadOnlySpan<byte> json, bool isPartial, Span<JsonField> found)
    {
        ArgumentOutOfRangeException.ThrowIfLessThan(found.Length, Count, nameof(found));
        found[..Count].Clear();
        return JsonFieldReader.TryRead(json, isPartial, _paths, found);
    }

    /// <summary>Looks further for a field, as a template does: under a name with dots in it, or inside a string that holds JSON.</summary>
    /// <param name="json">Valid UTF-8 JSON, without a byte order mark.</param>
    /// <param name="field">The position of the field's path.</param>
    /// <returns>The JSON of its value, or null.</returns>
    public string? FindIndirect(ReadOnlySpan<byte> json, int field)
    {
        var text = new TextBuilder(stackalloc char[256]);
        var value = new IndirectField(_paths[field], givesJson: true).TryAppend(ref text, json, out _) ? text.ToString() : null;
        text.Dispose();
        return value;
    }

    private static FieldStep[] Parse(string path)
    {
        if (!FieldPath.TryParse(path, out var steps) || steps.Length > JsonFieldReader.MaxSteps)
        {
            throw new FormatException(
                $"'{path}' does not name a field. Write it as a, a.b or a[0].b, at most {JsonFieldReader.MaxSteps} levels deep.");
        }

        return steps;
    }
}

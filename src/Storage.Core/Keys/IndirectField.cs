using System.Buffers;
using System.Text;
using System.Text.Json;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Looks for a field that is not plainly nested: under a name with dots in it, or inside a string that holds JSON.</summary>
/// <remarks>This reads the JSON once for each step, so it runs only where the first pass met such a name or string.</remarks>
/// <param name="path">The field.</param>
/// <param name="givesJson">Whether to give the value's JSON, of any kind, rather than its text.</param>
internal sealed class IndirectField(FieldStep[] path, bool givesJson = false)
{
    // How many times over one value may have been encoded as a string.
    private const int MaxEncodings = 4;

    // For each step, the names that start at it, each as a path of its own: a, a.b and a.b.c.
    private readonly FieldStep[][][] _names = [.. path.Select((_, step) => JoinSteps(path[step..]))];

    /// <summary>Appends the field's value. Returns false if there is no such field.</summary>
    public bool TryAppend(ref TextBuilder text, scoped ReadOnlySpan<byte> json, out TemplateProblem problem) =>
        TryAppendFrom(ref text, json, step: 0, encodings: 0, out problem);

    private static FieldStep[][] JoinSteps(FieldStep[] steps)
    {
        var names = steps.TakeWhile(step => step.IsJoinable).Select(step => step.Name).ToArray();
        List<FieldStep[]> joined = [[steps[0]]];
        for (var count = 2; count <= names.Length; count++)
        {
            joined.Add([FieldStep.ForName(string.Join('.', names[..count]))]);
        }

        return [.. joined];
    }

    private static TemplateProblem AppendJson(ref TextBuilder text, scoped ReadOnlySpan<byte> json)
    {
        var reader = new Utf8JsonReader(json);
        reader.Read();
        reader.Skip();
        var value = json[..(int)reader.BytesConsumed];
        text.Length += Encoding.UTF8.GetChars(value, text.Reserve(value.Length));
        return TemplateProblem.None;
    }

    /// <summary>Follows the path from <paramref name="step"/> on, in the value that <paramref name="json"/> starts with.</summary>
    private bool TryAppendFrom(ref TextBuilder text, scoped ReadOnlySpan<byte> json, int step, int encodings, out TemplateProblem problem)
    {
        problem = TemplateProblem.MissingValue;
        json = json.TrimStart(" \t\r\n"u8);
        if (json.StartsWith((byte)'"'))
        {
            return encodings < MaxEncodings && TryAppendFromString(ref text, json, step, encodings + 1, out problem);
        }

        // Most strings are no JSON, and the reader would throw to say so.
        if (json.IsEmpty || json[0] is not ((byte)'{' or (byte)'['))
        {
            return false;
        }

        var names = _names[step];
        Span<JsonField> found = stackalloc JsonField[names.Length];
        if (!JsonFieldReader.TryRead(json, isPartial: true, names, found))
        {
            return false;
        }

        for (var index = 0; index < found.Length; index++)
        {
            var field = found[index];
            if (field.Type == JsonTokenType.None)
            {
                continue;
            }

            var nextStep = step + index + 1;
            if (nextStep == _names.Length)
            {
                problem = givesJson ? AppendJson(ref text, json[field.Start..]) : field.AppendValue(ref text, json);
                return true;
            }

            if (TryAppendFrom(ref text, json[field.Start..], nextStep, encodings: 0, out problem))
            {
                return true;
            }
        }

        return false;
    }

    private bool TryAppendFromString(
        ref TextBuilder text,
        scoped ReadOnlySpan<byte> json,
        int step,
        int encodings,
        out TemplateProblem problem)
    {
        problem = TemplateProblem.MissingValue;
        var decoded = ArrayPool<byte>.Shared.Rent(json.Length);
        try
        {
            var reader = new Utf8JsonReader(json);
            reader.Read();
            var length = reader.CopyString(decoded);
            return TryAppendFrom(ref text, decoded.AsSpan(0, length), step, encodings, out problem);
        }
        catch (Exception error) when (error is JsonException or InvalidOperationException)
        {
            return false;
        }
        finally
        {
            ArrayPool<byte>.Shared.Return(decoded);
        }
    }
}

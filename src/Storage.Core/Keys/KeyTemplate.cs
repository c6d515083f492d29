using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>
/// A compiled object key such as <c>{product|token}/{sent:yyyy/MM}/{$id}.json</c>. Rendering allocates nothing, and the
/// same input always gives the same key. Safe to share between threads.
/// </summary>
public sealed class KeyTemplate
{
    /// <summary>S3's limit on a key in UTF-8 bytes. A destination of this many characters holds any key.</summary>
    public static int MaxKeyLength => 1024;

    private KeyTemplate(TextTemplate text) => Text = text;

    /// <summary>The same template without the rules for keys.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public TextTemplate Text { get; }

    /// <summary>Compiles a template.</summary>
    /// <param name="template">Literal text and placeholders.</param>
    /// <returns>The compiled template.</returns>
    /// <exception cref="FormatException">The template is malformed, or could never give a valid key.</exception>
    public static KeyTemplate Parse(string template)
    {
        ArgumentNullException.ThrowIfNull(template);
        var text = new TextTemplate(template);
        var shortestKey = text.WithPlaceholdersAs("x");
        var problem = KeyRules.Check(shortestKey);
        if (problem != TemplateProblem.None)
        {
            throw new FormatException(problem switch
            {
                TemplateProblem.InvalidSegment => "A key has no '/' at either end, and no empty, '.' or '..' segment.",
                TemplateProblem.TooLong => $"A key has at most {MaxKeyLength} UTF-8 bytes.",
                _ => "A key has no control character.",
            });
        }

        return new KeyTemplate(text);
    }

    /// <summary>Whether a key fits S3's limit, and has no control character and no empty, <c>.</c> or <c>..</c> segment.</summary>
    /// <param name="key">The key as S3 lists it, not percent-encoded.</param>
    /// <returns>Whether a template may give this key.</returns>
    [Experimental(Experiments.DiagnosticId)]
    public static bool IsValidKey(ReadOnlySpan<char> key) => KeyRules.Check(key) == TemplateProblem.None;

    /// <summary>Writes the key for an input. The JSON is read once, and only as far as the last field needed.</summary>
    /// <param name="input">The values to read.</param>
    /// <param name="destination">Receives the key.</param>
    /// <param name="charsWritten">The key's length, or 0.</param>
    /// <param name="error">Why there is no key.</param>
    /// <returns>Whether the input gives a valid key.</returns>
    [SkipLocalsInit]
    public bool TryRender(in TemplateInput input, Span<char> destination, out int charsWritten, out TemplateError error)
    {
        var key = new TextBuilder(stackalloc char[512]);
        error = Text.AppendTo(ref key, input);
        if (error.Problem == TemplateProblem.None)
        {
            var problem = KeyRules.Check(key.Text);
            if (problem == TemplateProblem.None && !key.Text.TryCopyTo(destination))
            {
                problem = TemplateProblem.TooLong;
            }

            error = new TemplateError(problem);
        }

        charsWritten = error.Problem == TemplateProblem.None ? key.Length : 0;
        key.Dispose();
        return error.Problem == TemplateProblem.None;
    }

    /// <summary>The template as it was written.</summary>
    /// <returns>Its text.</returns>
    public override string ToString() => Text.ToString();
}

using System.Text;
using Storage.Core.Keys;
using TransferWorker.Actions.Sinks.Batches;
using TransferWorker.Messages;

namespace TransferWorker.Actions.Sinks.Objects;

/// <summary>Renders a key below its destination's prefix, into the target's own buffer.</summary>
internal sealed class KeyRenderer(string prefix, KeyTemplate template)
{
    /// <summary>The part of every key that no message can change.</summary>
    public string FixedStart { get; } = prefix + BatchKey.CutAtHash(template.Text.LiteralStart);

    /// <inheritdoc cref="ObjectTarget.IsKeySecret"/>
    public bool IsSecret { get; } = template.Text.ShowsQuery;

    public void Render(ObjectTarget target, in TemplateInput input)
    {
        prefix.CopyTo(target.KeyBuffer);
        if (!template.TryRender(input, target.KeyBuffer.AsSpan(prefix.Length), out var length, out var error))
        {
            throw MessageTemplates.Explain("Key", error, input, ShowRefused(input));
        }

        target.IsKeySecret = IsSecret;
        target.Key = target.KeyBuffer.AsMemory(0, prefix.Length + length);
        if (Encoding.UTF8.GetByteCount(target.Key.Span) > KeyTemplate.MaxKeyLength)
        {
            throw MessageTemplates.Explain("Key", new TemplateError(TemplateProblem.TooLong), input);
        }
    }

    /// <summary>Null if a value was at fault, so that there is no key to show.</summary>
    private string? ShowRefused(in TemplateInput input) =>
        !IsSecret && template.Text.TryRender(input, out var key, out _) ? BatchKey.Show(key) : null;
}

using System.Diagnostics.CodeAnalysis;

namespace Storage.Core.Keys;

/// <summary>The values a <see cref="KeyTemplate"/> can read. Leave out what the template does not use.</summary>
public readonly ref struct TemplateInput
{
    /// <summary>The UTF-8 JSON that <c>{a.b}</c> reads. <c>{$body}</c> gives it as text, and then it need not be JSON.</summary>
    public ReadOnlySpan<byte> Json { get; init; }

    /// <summary>The value of <c>{$id}</c>.</summary>
    public ReadOnlySpan<char> Id { get; init; }

    /// <summary>The value of <c>{$sent}</c>.</summary>
    public DateTimeOffset Sent { get; init; }

    /// <summary>The values of <c>{$attr.Name}</c>.</summary>
    public ReadOnlySpan<KeyValuePair<string, string>> Attributes { get; init; }

    /// <summary>The value of <c>{$path}</c>, from which <c>{$name}</c>, <c>{$stem}</c> and <c>{$ext}</c> are cut.</summary>
    public ReadOnlySpan<char> Path { get; init; }

    /// <summary>The value of <c>{$relative}</c>. When empty, that is the same as <c>{$name}</c>.</summary>
    public ReadOnlySpan<char> RelativePath { get; init; }

    /// <summary>The UTF-8 JSON that <c>{$envelope.a}</c> reads. Empty if the message came in no envelope.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public ReadOnlySpan<byte> Envelope { get; init; }

    /// <summary>More values of <c>{$attr.Name}</c>, with their names, as UTF-8. <see cref="Attributes"/> is searched first.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public ReadOnlySpan<KeyValuePair<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>>> Utf8Attributes { get; init; }

    /// <summary>The value of <c>{$url}</c>, with its query, from which <c>{$query.id}</c> is cut.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public ReadOnlySpan<char> Url { get; init; }

    /// <summary>The value of <c>{$host}</c>.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public ReadOnlySpan<char> Host { get; init; }

    /// <summary>The value of <c>{$served}</c>.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public ReadOnlySpan<char> ServedName { get; init; }

    /// <summary>The UTF-8 JSON that <c>{$item}</c> and <c>{$item.a}</c> read: one element of a list.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public ReadOnlySpan<byte> Item { get; init; }

    /// <summary>The value of <c>{$index}</c>.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public int? Index { get; init; }

    /// <summary>Shared by inputs with the same <see cref="Json"/> and <see cref="Envelope"/>, so that a template reads those once.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public TemplateMemo? Memo { get; init; }

    /// <summary>Whether <see cref="Json"/> is only the start of a document, so that a field not found may still exist.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public bool JsonIsPartial { get; init; }
}

namespace Storage.Core.Keys;

/// <summary>Literal text, or a placeholder.</summary>
internal readonly record struct TemplatePart(string? Literal, Placeholder? Placeholder);

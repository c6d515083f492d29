namespace Storage.Core;

/// <summary>Marks the public API that may still change between releases.</summary>
internal static class Experiments
{
    public const string DiagnosticId = "STORAGE001";
}

using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>A kind of source: its URLs, its settings, and how its reader is made.</summary>
internal interface ISourceKind
{
    /// <summary>In lower case.</summary>
    IReadOnlyList<string> Schemes { get; }

    /// <summary>The settings that it reads beyond those of every source. Other kinds refuse them by name.</summary>
    IReadOnlyList<string> SettingNames => [];

    /// <summary>Whether the scheme alone, as in <c>https://</c>, is a valid prefix.</summary>
    bool AllowsAnyHost => false;

    /// <summary>For text that names one of its files in another usual way, the URL to read instead. Otherwise null.</summary>
    string? TranslateAlias(string text) => null;

    /// <param name="scheme">One of <see cref="Schemes"/>.</param>
    /// <param name="url">The whole URL: trimmed, on one line, and with <c>://</c> after the scheme.</param>
    /// <exception cref="TransferException">The URL is malformed.</exception>
    SourceAddress ParseAddress(string scheme, string url);

    /// <exception cref="FormatException">A prefix cannot start there.</exception>
    void ValidatePrefix(SourceAddress root)
    {
    }

    /// <summary>Returns the common settings, or a record derived from them with this kind's own.</summary>
    SourceSettings ReadSettings(Section section, SourceSettings common) => common;

    /// <summary>Gets what <see cref="ReadSettings"/> returned. It must touch no network or disk yet.</summary>
    ISource CreateSource(SourceSettings settings, IServiceProvider services);
}

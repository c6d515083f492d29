using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;

namespace TransferWorker.Configuration;

/// <summary>
/// Reads one group of settings. A bad value is noted and stands in as its default, so that all problems are found in one
/// go. A setting that nobody asked for is unknown.
/// </summary>
internal sealed partial class Section(ConfigNode node, string path, string folder, List<string> problems)
{
    private const int MostEntries = 256;
    private const int LargestSecret = 1 << 20;

    private readonly List<string> _known = [];

    /// <summary>The last part of the path, such as the name of a route.</summary>
    public string Name { get; private init; } = "";

    public bool Has(string name) => node.Children.TryGetValue(name, out var child) && (child.Value is { Length: > 0 } || child.Children.Count > 0);

    public void Report(string name, string problem)
    {
        var origin = (node.Children.GetValueOrDefault(name) ?? node).Origin;
        problems.Add($"{PathOf(name)}{(origin.Length > 0 ? $" ({origin})" : "")}: {problem}");
    }

    /// <summary>The value as <paramref name="parse"/> reads it, which throws <see cref="FormatException"/> to say what is wrong.</summary>
    [return: NotNullIfNotNull(nameof(fallback))]
    public T? Get<T>(string name, Func<string, T> parse, T? fallback = default)
    {
        var child = Child(name);
        try
        {
            return child is { Children.Count: > 0 } ? throw new FormatException("It must be one value. In YAML, a template needs quotes: \"{a}\".")
                : child?.Value?.Trim() is { Length: > 0 } text ? parse(text) ?? fallback
                : fallback;
        }
        catch (FormatException problem)
        {
            Report(name, problem.Message);
            return fallback;
        }
    }

    public T? Required<T>(string name, Func<string, T> parse, string hint)
    {
        if (!Has(name) || node.Children[name].Value?.Trim() == "")
        {
            Report(name, $"It is required. {hint}");
        }

        return Get(name, parse);
    }

    public string? Text(string name) => Get(name, text => text);

    public int Integer(string name, int fallback, int least, int most) => Get(
        name,
        text => int.TryParse(text, CultureInfo.InvariantCulture, out var number) && number >= least && number <= most
            ? number
            : throw new FormatException($"'{text}' is not a whole number from {least} to {most}."),
        fallback);

    public long Size(string name, long fallback, long least, long most) =>
        Get(name, text => Within(text, Quantities.ParseSize(text), least, most, size => Quantities.FormatSize(size)), fallback);

    public TimeSpan Duration(string name, TimeSpan fallback, double leastSeconds, double mostSeconds) => Get(
        name, text => Within(text, Quantities.ParseDuration(text), TimeSpan.FromSeconds(leastSeconds), TimeSpan.FromSeconds(mostSeconds), Quantities.FormatDuration), fallback);

    public bool? Flag(string name) => Choice<bool?>(name, null, ("true", true), ("false", false), ("yes", true), ("no", false), ("on", true), ("off", false));

    public T Choice<T>(string name, T fallback, params (string Name, T Value)[] choices) => Get(name, text => Choose(text, choices), fallback)!;

    public static T Choose<T>(string text, IReadOnlyList<(string Name, T Value)> choices) =>
        choices.FirstOrDefault(choice => choice.Name.Equals(text, StringComparison.OrdinalIgnoreCase)) is { Name: not null } chosen
            ? chosen.Value
            : throw new FormatException($"'{text}' is unknown. {Spelling.Suggest(text, [.. choices.Select(choice => choice.Name)])}");

    /// <summary>A setting that can also come from a file, named by the same setting with "File" after it.</summary>
    public string? Secret(string name)
    {
        var (inline, fromFile) = (Text(name), Get(name + "File", ReadFile));
        if (inline is not null && fromFile is not null)
        {
            Report(name, $"Set either {name} or {name}File.");
        }

        return inline ?? fromFile;
    }

    public string ReadFile(string file)
    {
        try
        {
            return TextFiles.Read(LocalPath(file), LargestSecret).TrimEnd('\r', '\n') is { Length: > 0 } text ? text : throw new FormatException($"{file} is empty.");
        }
        catch (Exception failure) when (failure is IOException or UnauthorizedAccessException)
        {
            throw new FormatException($"The file cannot be read. {failure.Message}");
        }
    }

    public X509Certificate2Collection? Certificates(string name) => Get(name, file =>
    {
        try
        {
            X509Certificate2Collection certificates = [];
            certificates.ImportFromPem(ReadFile(file));
            return certificates.Count > 0 ? certificates : throw new CryptographicException();
        }
        catch (CryptographicException)
        {
            throw new FormatException($"{file} holds no PEM certificate.");
        }
    });

    /// <summary>A relative path starts at the config file's folder.</summary>
    public string LocalPath(string text) => text.Contains('\0', StringComparison.Ordinal)
        ? throw new FormatException("A path cannot hold a zero byte.")
        : Path.TrimEndingDirectorySeparator(Path.GetFullPath(text, folder));

    /// <summary>A group whose names are the user's own, such as Metadata.</summary>
    public KeyValuePair<string, T>[] Map<T>(string name, Func<string, string, T> parse)
        where T : class
    {
        var group = Group(name);
        return [.. group.Names().Select(key => KeyValuePair.Create(key, group.Required(key, text => parse(key, text), "Give it a value.")!)).Where(pair => pair.Value is not null)];
    }

    /// <summary>A list, or one value with commas.</summary>
    public string[] List(string name) => Child(name) is { } child
        ? [.. child.Children.Values.Append(child).SelectMany(item => item.Value?.Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries) ?? [])]
        : [];

    /// <summary>Reads each entry of a group such as Routes, and keeps those that could be read.</summary>
    public List<T> Entries<T>(string name, Func<Section, T?> read)
        where T : class
    {
        var group = Group(name);
        List<T> entries = [];
        foreach (var key in group.Names())
        {
            if (!EntryName().IsMatch(key))
            {
                group.Report(key, "A name starts with a letter, and has up to 64 letters, digits, '-', '_' and '.'. Entries are named, not listed with '-'.");
                continue;
            }

            var entry = group.Group(key);
            if (read(entry) is { } value)
            {
                entries.Add(value);
            }

            entry.RejectUnknown();
        }

        return entries;
    }

    /// <summary>For a setting that is not read, but is not unknown either.</summary>
    public void MarkKnown(string name) => _known.Add(name);

    public void RejectUnknown()
    {
        foreach (var name in node.Children.Keys.Except(_known, StringComparer.OrdinalIgnoreCase).Take(MostEntries))
        {
            Report(name, $"There is no such setting. {Spelling.Suggest(name, _known)}");
        }
    }

    private static T Within<T>(string text, T value, T least, T most, Func<T, string> format)
        where T : IComparable<T> => value.CompareTo(least) >= 0 && value.CompareTo(most) <= 0
        ? value
        : throw new FormatException($"{text} is outside the range from {format(least)} to {format(most)}.");

    private string PathOf(string name) => path.Length == 0 ? name : $"{path}.{name}";

    private IEnumerable<string> Names() => node.Children.Keys.Take(MostEntries);

    private ConfigNode? Child(string name)
    {
        _known.Add(name);
        return node.Children.GetValueOrDefault(name);
    }

    public Section Group(string name)
    {
        var child = Child(name) ?? new ConfigNode(node.Origin);
        if (child.Value is { Length: > 0 } || child.Children.Count > MostEntries)
        {
            Report(name, $"It must be a group of up to {MostEntries} 'name: value' settings.");
        }

        return new Section(child, PathOf(name), folder, problems) { Name = name };
    }

    [GeneratedRegex(@"^[A-Za-z][A-Za-z0-9_.-]{0,63}\z")]
    private static partial Regex EntryName();
}

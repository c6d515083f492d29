namespace TransferWorker.Configuration;

/// <summary>
/// Lays variables such as <c>TRANSFER_WORKER__A__B</c> over a config file. The prefix may be left out, but then a name such as
/// <c>GATEWAY</c> may be another program's. So one that does not fit is ignored, with a warning that never shows its value.
/// </summary>
/// <param name="environment">All variables.</param>
/// <param name="rootNames">The settings at the top of a config.</param>
/// <param name="findProblems">What is wrong with each setting of a tree, taken by itself.</param>
internal sealed class ConfigVariables(
    IReadOnlyDictionary<string, string> environment, IReadOnlyList<string> rootNames, Func<ConfigNode, List<string>> findProblems)
{
    private const string Prefix = "TRANSFER_WORKER__";
    private const string MistypedPrefix = "TRANSFER_WORKER_";

    /// <summary>Whether a variable with no prefix and no value clears a whole setting at the top.</summary>
    public bool HasEmptyRoot => environment.Any(variable => IsEmptyRoot(variable.Key, variable.Value));

    /// <summary>Gives a new tree, and what the user should know of it.</summary>
    public (ConfigNode Tree, List<string> Warnings) LayOver(ConfigNode file, bool ignoresEmptyRoots)
    {
        var tree = file.Clone();
        List<string> warnings = [];

        // Those with the prefix come last, and so win.
        var variables = environment
            .OrderBy(variable => HasPrefix(variable.Key, Prefix))
            .ThenBy(variable => variable.Key, StringComparer.Ordinal);
        foreach (var (name, value) in variables)
        {
            if (HasPrefix(name, Prefix))
            {
                Set(tree, name[Prefix.Length..], name, value);
            }
            else if (HasPrefix(name, MistypedPrefix) && StartsWithRootName(name[MistypedPrefix.Length..]))
            {
                warnings.Add($"The variable {name} is ignored. Did you mean {Prefix}{name[MistypedPrefix.Length..]}?");
            }
            else if (StartsWithRootName(name))
            {
                SetUnlessStray(name, value);
            }
        }

        return (tree, warnings);

        void SetUnlessStray(string name, string value)
        {
            var isEmptyRoot = IsEmptyRoot(name, value);
            if ((isEmptyRoot && ignoresEmptyRoots) || IsStray(file, name, value))
            {
                warnings.Add(
                    $"The variable {name} is ignored, as its name or value does not fit the setting. "
                    + $"If it is meant for this program, name it {Prefix}{name} to see why.");
                return;
            }

            if (isEmptyRoot && file.Children.ContainsKey(name))
            {
                warnings.Add($"The variable {name} is empty, and so clears that setting of the file. Unset it if that is not meant.");
            }

            Set(tree, name, name, value);
        }
    }

    private static bool HasPrefix(string name, string prefix) => name.StartsWith(prefix, StringComparison.OrdinalIgnoreCase);

    private static string[] Split(string path) => path.Split("__", ConfigNode.MaxDepth);

    private static void Set(ConfigNode tree, string path, string name, string value) =>
        tree.Override(Split(path), value, $"variable {name}");

    private bool IsRootName(string name) => rootNames.Contains(name, StringComparer.OrdinalIgnoreCase);

    private bool StartsWithRootName(string name) => IsRootName(Split(name)[0]);

    private bool IsEmptyRoot(string name, string value) => value.Length == 0 && IsRootName(name);

    // A variable that fits for two levels, such as Routes__photos__Qeue, is no accident, and its mistakes are errors.
    private bool IsStray(ConfigNode file, string name, string value)
    {
        var path = Split(name);
        var isInsideEntry = path.Length > 2 && file.Children.GetValueOrDefault(path[0])?.Children.ContainsKey(path[1]) == true;
        if (isInsideEntry)
        {
            return false;
        }

        var alone = new ConfigNode("");
        Set(alone, name, name, value);
        string[] locations = [$"{path[0]} (", $"{string.Join('.', path.Take(2))} ("];
        return findProblems(alone).Exists(problem => locations.Any(location => HasPrefix(problem, location)));
    }
}

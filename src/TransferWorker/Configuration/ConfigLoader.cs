using TransferWorker.Model;

namespace TransferWorker.Configuration;

/// <summary>Reads the config file, lays the environment over it, and reports every problem at once.</summary>
internal static class ConfigLoader
{
    public const string DefaultFile = "transfer-worker.yaml";
    public const string FileVariable = "TRANSFER_WORKER_CONFIG";

    private const int MaxFileLength = 4 << 20;

    private static readonly string[] DefaultFiles = [DefaultFile, "transfer-worker.yml", "transfer-worker.json"];

    /// <summary>The file that was named, or else a default one that exists.</summary>
    public static string? FindFile(string? named, IReadOnlyDictionary<string, string> environment) =>
        named ?? environment.GetValueOrDefault(FileVariable) ?? Array.Find(DefaultFiles, File.Exists);

    /// <summary>A variable such as <c>A__B</c> overrides the file if <c>A</c> is one of <paramref name="rootNames"/>.</summary>
    public static ConfigNode ReadTree(string? file, IReadOnlyDictionary<string, string> environment, IReadOnlyList<string> rootNames)
    {
        var root = file is null ? new ConfigNode("") : ReadFile(file);
        foreach (var (variable, value) in environment.OrderBy(variable => variable.Key, StringComparer.Ordinal))
        {
            var path = variable.Split("__", ConfigNode.MaxDepth);
            if (rootNames.Contains(path[0], StringComparer.OrdinalIgnoreCase))
            {
                root.Override(path, value, $"variable {variable}");
            }
        }

        return root;
    }

    /// <summary>Gives <paramref name="read"/> the tree and the plain variables as sections, and throws if it reported a problem.</summary>
    public static T Bind<T>(ConfigNode root, string? file, IReadOnlyDictionary<string, string> environment, Func<Section, Section, T> read)
    {
        var variables = new ConfigNode("");
        foreach (var (name, value) in environment)
        {
            variables.Children[name] = new ConfigNode("") { Value = value };
        }

        List<string> problems = [];
        var folder = file is null ? Environment.CurrentDirectory : Path.GetDirectoryName(Path.GetFullPath(file))!;
        var result = read(new Section(root, path: "", folder, problems), new Section(variables, path: "", folder, problems));
        if (problems.Count == 0)
        {
            return result;
        }

        var count = problems.Count == 1 ? "1 problem" : $"{problems.Count} problems";
        var lines = problems.Select(problem => $"{Environment.NewLine}  {SafeText.Clean(problem)}");
        throw new UsageException($"{file ?? "The configuration"} has {count}:{string.Concat(lines)}");
    }

    private static ConfigNode ReadFile(string file)
    {
        try
        {
            var text = TextFiles.Read(file, MaxFileLength);
            var root = file.EndsWith(".json", StringComparison.OrdinalIgnoreCase) ? JsonConfig.Read(text) : new YamlConfig(text).Read();
            if (root.Value is not null)
            {
                throw new FormatException("It must hold settings such as 'Routes:', not one value.");
            }

            return root;
        }
        catch (Exception failure) when (failure is FormatException or IOException or UnauthorizedAccessException or ArgumentException)
        {
            throw new UsageException($"{file} cannot be read. {failure.Message}");
        }
    }
}

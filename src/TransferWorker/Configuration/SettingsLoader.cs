using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Configuration;

/// <summary>Reads the config file, lays the environment over it, and reports every problem at once.</summary>
internal static class SettingsLoader
{
    public const string DefaultFile = "transfer-worker.yaml";
    public const string FileVariable = "TRANSFER_WORKER_CONFIG";

    private const int LargestFile = 4 << 20;

    public static Settings Load(string? file, IReadOnlyDictionary<string, string> environment)
    {
        file ??= environment.GetValueOrDefault(FileVariable) ?? Array.Find([DefaultFile, "transfer-worker.yml", "transfer-worker.json"], File.Exists);
        var root = file is null ? new ConfigNode("") : ReadFile(file);
        foreach (var (variable, value) in environment.OrderBy(variable => variable.Key, StringComparer.Ordinal))
        {
            var path = variable.Split("__", ConfigNode.MaxDepth);
            if (Settings.Names.Contains(path[0], StringComparer.OrdinalIgnoreCase))
            {
                root.Override(path, value, $"variable {variable}");
            }
        }

        if (file is null && !root.Children.ContainsKey("Routes"))
        {
            throw new UsageException($"There is no {DefaultFile} here. Name a file with --config, or run 'transfer-worker demo' to get one.");
        }

        List<string> problems = [];
        var folder = file is null ? Environment.CurrentDirectory : Path.GetDirectoryName(Path.GetFullPath(file))!;
        var settings = Settings.Read(new Section(root, "", folder, problems), ReadAws(environment, problems));
        return problems.Count == 0 ? settings : throw new UsageException(
            $"{file ?? "The configuration"} has {problems.Count} problem{(problems.Count == 1 ? "" : "s")}:"
            + string.Concat(problems.Select(problem => $"{Environment.NewLine}  {SafeText.Clean(problem)}")));
    }

    private static ConfigNode ReadFile(string file)
    {
        try
        {
            var text = TextFiles.Read(file, LargestFile);
            var root = file.EndsWith(".json", StringComparison.OrdinalIgnoreCase) ? JsonConfig.Read(text) : new YamlConfig(text).Read();
            return root.Value is null ? root : throw new FormatException("It must hold settings such as 'Routes:', not one value.");
        }
        catch (Exception failure) when (failure is FormatException or IOException or UnauthorizedAccessException or ArgumentException)
        {
            throw new UsageException($"{file} cannot be read. {failure.Message}");
        }
    }

    private static AwsEnvironment ReadAws(IReadOnlyDictionary<string, string> environment, List<string> problems)
    {
        var variables = new ConfigNode("");
        foreach (var (name, value) in environment)
        {
            variables.Children[name] = new ConfigNode("") { Value = value };
        }

        var section = new Section(variables, "", "", problems);
        var endpoint = section.Get("AWS_ENDPOINT_URL", Locations.Endpoint);
        return new AwsEnvironment(
            section.Get("AWS_REGION", StoreSettings.ParseRegion) ?? section.Get("AWS_DEFAULT_REGION", StoreSettings.ParseRegion),
            section.Get("AWS_ENDPOINT_URL_S3", Locations.Endpoint, endpoint),
            section.Get("AWS_ENDPOINT_URL_SQS", Locations.Endpoint, endpoint));
    }
}

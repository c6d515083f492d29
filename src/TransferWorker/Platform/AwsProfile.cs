using Storage.Core.S3;
using TransferWorker.Configuration;

namespace TransferWorker.Platform;

/// <summary>The settings of the chosen profile in AWS's shared files. Its keys are left to the SDK.</summary>
internal sealed class AwsProfile
{
    private const int MaxFileLength = 4 << 20;
    private const StringSplitOptions Words = StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries;

    public string? Region { get; private set; }

    public bool UseFips { get; private set; }

    public bool UseDualStack { get; private set; }

    public static AwsProfile Read(Section variables)
    {
        var name = variables.Text("AWS_PROFILE") ?? "default";
        var home = variables.Text("HOME") ?? variables.Text("USERPROFILE");
        var config = ReadLines(variables.Text("AWS_CONFIG_FILE") ?? DefaultPath(home, "config"));
        var credentials = ReadLines(variables.Text("AWS_SHARED_CREDENTIALS_FILE") ?? DefaultPath(home, "credentials"));

        // Each outranks those before it.
        var profile = new AwsProfile();
        if (name == "default")
        {
            profile.ReadSection(config, name);
        }

        profile.ReadSection(config, $"profile {name}");
        profile.ReadSection(credentials, name);
        return profile;
    }

    private static string? DefaultPath(string? home, string file) => home is null ? null : Path.Join(home, ".aws", file);

    private static string[] ReadLines(string? path)
    {
        try
        {
            return File.Exists(path) ? TextFiles.Read(path, MaxFileLength).Split('\n') : [];
        }
        catch (Exception failure) when (failure is FormatException or IOException or UnauthorizedAccessException)
        {
            // The files belong to other tools too, and a worker that needs no profile must start whatever they hold.
            return [];
        }
    }

    private static string TitleOf(string header) => string.Join(' ', header[1..].Split(']')[0].Split([' ', '\t'], Words));

    private void ReadSection(string[] lines, string title)
    {
        var isInSection = false;
        var isInGroup = false;
        foreach (var line in lines)
        {
            var text = line.Split('#', ';')[0].Trim();
            if (text.StartsWith('['))
            {
                isInSection = TitleOf(text) == title;
                isInGroup = false;
                continue;
            }

            // A name with no value, such as "s3 =", starts a group of indented settings for one service.
            var pair = text.Split('=', 2, StringSplitOptions.TrimEntries);
            if (!isInSection || pair.Length < 2 || (isInGroup && char.IsWhiteSpace(line[0])))
            {
                continue;
            }

            isInGroup = pair[1].Length == 0;
            Set(pair[0], pair[1]);
        }
    }

    private void Set(string name, string value)
    {
        var isTrue = value.Equals("true", StringComparison.OrdinalIgnoreCase);
        switch (name.ToLowerInvariant())
        {
            case "region" when S3Rules.IsRegionName(value):
                Region = value;
                break;
            case "use_fips_endpoint":
                UseFips = isTrue;
                break;
            case "use_dualstack_endpoint":
                UseDualStack = isTrue;
                break;
        }
    }
}

namespace Deployment.Tests.Monitoring;

internal static class Promtool
{
    // conda-forge's Prometheus comes without it.
    public static string Program => Tools.Require("debian/promtool");

    /// <summary>Throws, with its output, if promtool objects.</summary>
    public static Task<string> RunAsync(params string[] arguments) => ChildProcess.RunAsync(Program, arguments);
}

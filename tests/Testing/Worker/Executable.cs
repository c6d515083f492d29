using Xunit;

namespace Testing.Worker;

/// <summary>The built program, as a process of its own.</summary>
public static class Executable
{
    public static string Built => Path.Join(TestEnvironment.Root, "artifacts", "bin", "TransferWorker", new DirectoryInfo(AppContext.BaseDirectory).Name, "transfer-worker");

    /// <summary>The Native AOT build. Without it the test is skipped, except in CI.</summary>
    public static string Native => Servers.Tools.RequireFile(Path.Join(TestEnvironment.Root, "artifacts", "native", "transfer-worker"));

    public static ChildProcess Start(Dictionary<string, string> variables, params string[] arguments) => new(Built, arguments, variables!);

    public static OperationsPort Port(this ChildProcess worker) => new(() => worker.Exited.IsCompleted ? throw new InvalidOperationException(worker.Output) : worker.Lines);

    /// <summary>Writes a measured figure where a detailed test log shows it.</summary>
    public static void Report(string figure) => TestContext.Current.TestOutputHelper!.WriteLine(figure);
}

using System.Runtime.CompilerServices;

[assembly: AssemblyFixture(typeof(MinioServer))]
[assembly: AssemblyFixture(typeof(MinioTlsServer))]
[assembly: AssemblyFixture(typeof(OpenSshServer))]
[assembly: AssemblyFixture(typeof(SambaServer))]
[assembly: AssemblyFixture(typeof(SqsServer))]

// Most of these tests wait for timers and servers, not for a processor.
[assembly: CollectionBehavior(MaxParallelThreads = 6)]

namespace TransferWorker.Tests;

internal static class Setup
{
    [ModuleInitializer]
    public static void Isolate()
    {
        TestEnvironment.Isolate();
        ThreadPool.SetMinThreads(16, 16);
    }
}

/// <summary>For tests that load the machine or measure it, and so run while no other does.</summary>
[CollectionDefinition(DisableParallelization = true)]
public sealed class Alone;

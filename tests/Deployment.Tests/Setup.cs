using System.Runtime.CompilerServices;

[assembly: AssemblyFixture(typeof(MinioServer))]
[assembly: AssemblyFixture(typeof(MinioTlsServer))]
[assembly: AssemblyFixture(typeof(SqsServer))]

// Each class here loads the machine, or measures it.
[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace Deployment.Tests;

internal static class Setup
{
    [ModuleInitializer]
    public static void Isolate()
    {
        TestEnvironment.Isolate();
        ThreadPool.SetMinThreads(16, 16);
    }
}

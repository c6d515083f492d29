using System.Runtime.CompilerServices;

[assembly: AssemblyFixture(typeof(MinioServer))]
[assembly: AssemblyFixture(typeof(MinioTlsServer))]
[assembly: AssemblyFixture(typeof(SeaweedServer))]

namespace Storage.Core.Tests;

internal static class Setup
{
    [ModuleInitializer]
    public static void Isolate() => TestEnvironment.Isolate();
}

/// <summary>For tests that read the whole process's allocation, and so must run while no other does.</summary>
[CollectionDefinition(DisableParallelization = true)]
public sealed class Alone;

using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;
using NetArchTest.Rules;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Routing;
using TransferWorker.Pipeline.Stages;
using TransferWorker.Pipeline.Workers;

namespace TransferWorker.Tests.Architecture;

/// <summary>Holds the executable's folders to the order in docs/architecture.md.</summary>
public sealed class LayerTests
{
    private static readonly Assembly Worker = typeof(Item).Assembly;
    private static readonly string SourceFolder = Path.Join(TestEnvironment.Root, "src", "TransferWorker");

    // A folder may use those on earlier lines, and none on its own.
    private static readonly string[][] Layers =
    [
        ["Model"],
        ["Configuration"],
        ["Platform", "Telemetry"],
        ["Queues", "Messages", "Sources", "Stores", "Images", "Pipeline"],
        ["Actions"],
        ["Gateway"],
        ["Hosting"],
        ["Cli"],
    ];

    public static TheoryData<string> Folders => [.. Layers.SelectMany(layer => layer)];

    [Fact]
    public void Every_folder_has_its_place() =>
        Assert.Equal(Layers.SelectMany(layer => layer).Order(), Directory.GetDirectories(SourceFolder).Select(Path.GetFileName).Order());

    [Theory]
    [MemberData(nameof(Folders))]
    public void A_folder_uses_only_the_types_of_those_above_it(string folder)
    {
        var result = TypesIn($"TransferWorker.{folder}").ShouldNot().HaveDependencyOnAny(Forbidden(folder)).GetResult();

        Assert.Empty(result.FailingTypes.Select(type => $"{type.FullName}: {type.Explanation}"));
    }

    // A constant leaves no trace in the compiled code.
    [Theory]
    [MemberData(nameof(Folders))]
    public void A_folders_files_are_in_its_namespace_and_import_none_below_it(string folder) =>
        Assert.All(Directory.GetFiles(Path.Join(SourceFolder, folder), "*.cs", SearchOption.AllDirectories), file =>
        {
            var text = File.ReadAllText(file);
            Assert.Matches($@"(?m)^namespace TransferWorker\.{folder}[.;]", text);
            Assert.All(Forbidden(folder), other => Assert.DoesNotMatch($@"\b{Regex.Escape(other)}\b", text));
        });

    [Fact]
    public void A_queues_consumer_knows_nothing_of_routes_or_workers()
    {
        var result = TypesIn(typeof(QueueConsumer).Namespace!).ShouldNot()
            .HaveDependencyOnAny(typeof(RouteRunner).Namespace, typeof(Dispatcher).Namespace, typeof(MessageFlow).Namespace, typeof(ISink).FullName)
            .GetResult();

        Assert.Empty(result.FailingTypes.Select(type => type.FullName));
    }

    [Fact]
    public void Only_tests_see_the_librarys_internals() =>
        Assert.All(typeof(S3Client).Assembly.GetCustomAttributes<InternalsVisibleToAttribute>(), friend => Assert.EndsWith(".Tests", friend.AssemblyName));

    [Fact]
    public void The_architecture_page_names_only_files_that_exist()
    {
        var page = File.ReadAllText(Path.Join(TestEnvironment.Root, "docs", "architecture.md"));

        var files = Regex.Matches(page, @"`([\w/]+\.cs)`").Select(match => match.Groups[1].Value).ToList();

        Assert.NotEmpty(files);
        Assert.All(files, file => Assert.True(File.Exists(Path.Join(file.StartsWith("tests/", StringComparison.Ordinal) ? TestEnvironment.Root : SourceFolder, file)), file));
    }

    private static PredicateList TypesIn(string name)
    {
        Assert.NotEmpty(Types.InAssembly(Worker).That().ResideInNamespace(name).GetTypes());
        return Types.InAssembly(Worker).That().ResideInNamespace(name);
    }

    private static string[] Forbidden(string folder) =>
        [.. Layers.SkipWhile(layer => !layer.Contains(folder)).SelectMany(layer => layer).Except([folder]).Select(other => $"TransferWorker.{other}")];
}

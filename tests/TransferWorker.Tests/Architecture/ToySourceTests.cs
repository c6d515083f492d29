using TransferWorker.Hosting;

namespace TransferWorker.Tests.Architecture;

/// <summary>A new source needs its own files and a place in the list of features, and nothing else.</summary>
public sealed class ToySourceTests : Rig
{
    private const string Route = "Action: transfer, Destination: ./store, Key: '{$name}'";
    private const string Toy = "Sources: { toys: { Prefix: 'toy://box/', Greeting: Hello } }";

    public ToySourceTests() => Features = Features with { Sources = [.. Features.Sources, new ToySourceKind()] };

    [Fact]
    public async Task It_is_checked_read_and_held_to_its_prefix_and_the_routes_limits()
    {
        ConfigureRoute($"{Route}, MaxSize: 20", Toy);
        string[] urls = ["TOY://box/robot", "toy://shelf/doll", "toy://box/a-very-long-wooden-train", "toy://box/folder/"];

        Assert.Contains("source toys: toy://box/: says Hello", await RunAsync("check"));
        await RunAsync("send --route r", input: string.Concat(urls.Select(Bodies.Url)));
        var log = await RunAsync("run --until-empty", status: 1);

        Assert.Equal("Hello, robot", File.ReadAllText(Folder[$"store/{Assert.Single(StoredFiles)}"]));
        Assert.Equal(
            ["source/not_allowed", "source/too_large", "source/unsupported"],
            LogLines.Events(log.Split('\n'), "DeadLettered").Select(line => line.GetProperty("failure").GetString()).Order());
    }

    [Theory]
    [InlineData("Prefix: 'toy://box/'", "Sources.s.Greeting (line 3): It is required. Give a word.")]
    [InlineData("Prefix: 'toy://box/', Greting: Hi", "Did you mean Greeting?")]
    [InlineData("Prefix: 'toy://box/', Greeting: Hi, Proxy: none", "applies only to http:// and https:// sources")]
    [InlineData("Prefix: 'https://host/', Greeting: Hi", "applies only to toy:// sources")]
    public async Task Its_settings_are_checked_like_any(string source, string problem)
    {
        ConfigureRoute(Route, $"Sources: {{ s: {{ {source} }} }}");

        Assert.Contains(problem, await RunAsync("check", status: 2));
    }

    [Fact]
    public async Task A_source_that_is_not_listed_is_refused_and_never_taken_for_HTTP()
    {
        Features = Features.BuiltIn;
        ConfigureRoute(Route, Toy);

        Assert.Contains("Its scheme must be http, https, s3, file, sftp or smb.", await RunAsync("check", status: 2));
    }
}

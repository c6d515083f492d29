using TransferWorker.Model;
using TransferWorker.Tests.Compatibility;

namespace TransferWorker.Tests.Cli;

/// <summary>A JSON string in a file of messages stands for its text.</summary>
public sealed class TextMessageTests : Rig
{
    public TextMessageTests() => ConfigureRoute("Action: archive, Destination: store, Key: '{$id}'");

    [Fact]
    public async Task Send_takes_a_JSON_string_as_the_text_of_one_message()
    {
        string[] bodies = ["https://cdn.example.com/café.jpg?a=1&b=2", "H4sI+/==", Json("{\"id\":1}"), new('+', QueueMessage.MaxBytes)];

        await RunAsync("send --route r", input: string.Join(" \r\n", bodies.Select(Json)) + "\n{\"id\":1}");

        Assert.Equal([.. bodies, "{\"id\":1}"], StoredMessage.AllIn(Folder["queue"]).Select(message => message.Body));
    }

    [Fact]
    public async Task Check_previews_a_JSON_string() =>
        Assert.Contains("ok    message 1", await RunAsync("check --message -", input: "\"plain text\""));

    [Theory]
    [InlineData("https://cdn.example.com/a.jpg", "as a JSON string")]
    [InlineData("\"id\",\"name\"", "line of its own")]
    [InlineData("\"id\"\t\"name\"", "line of its own")]
    [InlineData("\"\"", "cannot be empty")]
    [InlineData("\"\\ud800\"", "not valid Unicode")]
    [InlineData("\"open", "never ends")]
    [InlineData("{\"id\":1,}", "no comma before")]
    [InlineData("{\"id\":1},", "A comma stands")]
    [InlineData("// Exported today", "JSON has no comments")]
    [InlineData("```", "Markdown code fence")]
    public async Task Other_text_is_refused_and_nothing_is_sent(string line, string problem)
    {
        var output = await RunAsync("send --route r", status: 2, input: "{}\n" + line);

        Assert.Contains("line 2: ", output);
        Assert.Contains(problem, output);
        Assert.False(Directory.Exists(Folder["queue"]));
    }
}

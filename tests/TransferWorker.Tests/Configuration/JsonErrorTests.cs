namespace TransferWorker.Tests.Configuration;

public sealed class JsonErrorTests : Rig
{
    [Theory]
    [InlineData("\r\n", "It is empty")]
    [InlineData("```json\n{}\n```\n", "Markdown code fence")]
    public async Task A_file_that_does_not_start_with_JSON_is_refused_with_the_cause(string text, string cause)
    {
        Configure(text, "config.json");

        Assert.Contains(cause, await RunAsync("check", status: 2));
    }
}

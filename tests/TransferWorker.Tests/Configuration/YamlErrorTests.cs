using TransferWorker.Configuration;
using TransferWorker.Hosting;

namespace TransferWorker.Tests.Configuration;

public sealed class YamlErrorTests : Rig
{
    private const string Sample = """
        Workers: 7
        Routes:
          photos:
            Queue: queue

            # A comment
            Action: archive
            Key: "{$id}"
            Destination: store

            MaxAttempts: 3
        """;

    [Theory]
    [InlineData(3, "\t", "\n")]
    [InlineData(4, "\t", "\n")]
    [InlineData(4, "  \t", "\n")]
    [InlineData(7, "\t", "\n")]
    [InlineData(8, "\t", "\n")]
    [InlineData(8, "\t\t", "\r\n")]
    [InlineData(8, "  \t", "\r")]
    [InlineData(8, "    \t", "\n")]
    [InlineData(9, "\t", "\n")]
    [InlineData(11, "\t", "\n")]
    public void A_tab_is_reported_on_its_own_line(int line, string indent, string lineEnd)
    {
        var lines = Sample.Split('\n');
        lines[line - 1] = indent + lines[line - 1].TrimStart();

        Assert.Contains($"Line {line} is indented with a tab", Refusal(string.Join(lineEnd, lines)));
    }

    [Theory]
    [InlineData("    Key: \"{$id}\"", "    Key: \"{$id}", 8)]
    [InlineData("    Key: \"{$id}\"", "    Key: {a}/{b}", 8)]
    [InlineData("    Key: \"{$id}\"", "      Key: \"{$id}\"", 8)]
    [InlineData("    Destination", "   Destination", 9)]
    [InlineData("Destination: store", "Destination store", 9)]
    [InlineData("Destination: store", "Destination: \"C:\\store\"", 9)]
    public void Another_mistake_is_reported_on_its_own_line(string right, string wrong, int line) =>
        Assert.Contains($"Line {line} ", Refusal(Sample.Replace(right, wrong)));

    [Theory]
    [InlineData("Workers: 7", "Workers:\u00A07", "Line 1 has a no-break space")]
    [InlineData("    Action", "\u00A0 \u00A0 Action", "Line 7 has a no-break space")]
    [InlineData("  photos", "\u00A0\u00A0photos", "Line 3 has a no-break space")]
    [InlineData("Workers: 7", "```yaml\nWorkers: 7", "Line 1 is a Markdown code fence")]
    [InlineData("MaxAttempts: 3", "MaxAttempts: 3\n```\n", "Line 12 is a Markdown code fence")]
    [InlineData("  ", "\t", "Line 3 is indented with a tab")]
    [InlineData("Workers: 7", "Workers: |\n  text\n  \tallowed here\nStores:\n\tr2: x", "Line 5 is indented with a tab")]
    public void What_pasting_leaves_behind_is_named(string right, string wrong, string expected) =>
        Assert.Contains(expected, Refusal(Sample.Replace(right, wrong)));

    [Fact]
    public void Curly_quotes_give_a_warning()
    {
        var settings = SettingsLoader.Load(Folder.Write("c.yaml", Sample.Replace("\"{$id}\"", "“{$id}”")), Variables);

        Assert.StartsWith("Key (line 8) is in curly quotes", Assert.Single(settings.Warnings));
    }

    private string Refusal(string text) =>
        Assert.Throws<UsageException>(() => SettingsLoader.Load(Folder.Write("c.yaml", text), Variables)).Message;
}

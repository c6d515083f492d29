using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Sources.Files;

namespace TransferWorker.Tests.Sources;

public sealed class FileSourceTests : Rig
{
    public FileSourceTests()
    {
        Folder.Write("real/a b.txt", "inside");
        Folder.Write("secret", "outside");
        Directory.CreateSymbolicLink(Folder["share"], "real");
        ConfigureRoute("Action: transfer, Destination: ./store, Key: '{$name}'", $"Sources: {{ s: {{ Prefix: 'file://{Folder["share"]}/' }} }}");
    }

    [Fact]
    public async Task A_link_may_lead_anywhere_inside_the_prefix_and_nowhere_outside()
    {
        File.CreateSymbolicLink(Folder["real/alias"], "a b.txt");
        File.CreateSymbolicLink(Folder["real/out"], "../secret");
        Directory.CreateSymbolicLink(Folder["real/up"], "..");

        await ProcessAsync(Url("a%20b.txt"));
        await ProcessAsync(Url("alias"));
        foreach (var name in (string[])["out", "up/secret", "../secret", "%2e%2e/secret"])
        {
            await FailsAsync("Permanent source/not_allowed", Url(name));
        }

        Assert.Equal(["a b.txt", "alias"], StoredFiles);
    }

    [Fact]
    public async Task What_is_no_regular_file_is_refused_without_waiting_for_it()
    {
        await ChildProcess.RunAsync("mkfifo", [Folder["real/pipe"]]);
        Directory.CreateDirectory(Folder["real/folder"]);
        File.CreateSymbolicLink(Folder["real/loop"], "loop");

        await FailsAsync("Permanent source/unsupported", Url("pipe"));
        await FailsAsync("Permanent source/unsupported", Url("folder"));
        await FailsAsync("Permanent source/not_found", Url("loop"));
        await FailsAsync("Permanent source/not_found", Url("missing"));
    }

    [Fact]
    public async Task A_share_that_is_not_mounted_is_not_the_files_fault()
    {
        Directory.Delete(Folder["share"]);

        await FailsAsync("Transient source/unavailable", Url("a b.txt"));
    }

    [Theory]
    [InlineData("inside, and more")]
    [InlineData("in")]
    [InlineData("INSIDE")]
    public async Task A_file_that_changes_while_it_is_read_never_reaches_its_end(string changed)
    {
        File.SetLastWriteTimeUtc(Folder["real/a b.txt"], DateTime.UnixEpoch);
        using var source = new FileSource(SettingsLoader.Load(null, Variables).Sources[0], TimeProvider.System);
        using var stream = await source.OpenAsync(SourceAddress.Parse($"file://{Folder["share/a b.txt"]}"), default);
        await stream.ReadExactlyAsync(new byte[2]);

        Folder.Write("real/a b.txt", changed);

        Assert.Equal(Reason.Changed, (await Assert.ThrowsAsync<TransferException>(() => stream.CopyToAsync(Stream.Null))).Failure.Reason);
    }

    private string Url(string name) => Bodies.Url($"file://{Folder["share"]}/{name}");
}

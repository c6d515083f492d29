namespace Benchmarks.Servers;

/// <summary>A local folder, and how the worker and rclone each reach it.</summary>
internal sealed record TreeSource(string Where, string Folder, string Url, string Remote, FileServer? Server = null) : IAsyncDisposable
{
    public bool IsLocal => Server is null;

    public string Login => Server?.Login ?? "";

    /// <summary>For rclone.</summary>
    public string[] Options { get; init; } = [];

    public static Task<TreeSource> LocalAsync()
    {
        var folder = new TempFolder().Root;
        return Task.FromResult(new TreeSource("in a local folder", folder, $"file://{folder}", $"{folder}/"));
    }

    public static async Task<TreeSource> SftpAsync()
    {
        // rclone opens a connection for each transfer, all at once, and would be held up by the stock limit.
        var server = new OpenSshServer { Config = "MaxStartups 100" };
        await server.StartAsync();
        return new("over SFTP", server.Files, server.UrlOfFiles(), $":sftp:{server.Files}/", server)
        {
            Options =
            [
                "--sftp-host=127.0.0.1", $"--sftp-port={server.ListeningPort}", $"--sftp-user={FileServer.User}", $"--sftp-key-file={server.KeyFile("user")}",
                "--sftp-shell-type=none", "--sftp-disable-hashcheck",
            ],
        };
    }

    public static async Task<TreeSource> SmbAsync()
    {
        var server = new SambaServer();
        await server.StartAsync();
        var password = await ChildProcess.RunAsync(Tools.Require("clients/bin/rclone"), ["obscure", "--config=", FileServer.Password]);
        return new("over SMB", server.Files, server.UrlOfFiles(), ":smb:files/", server)
        {
            Options = ["--smb-host=127.0.0.1", $"--smb-port={server.ListeningPort}", $"--smb-user={FileServer.User}", $"--smb-pass={password}"],
        };
    }

    public async ValueTask DisposeAsync()
    {
        if (Server is null)
        {
            Directory.Delete(Folder, recursive: true);
        }
        else
        {
            await Server.DisposeAsync();
        }
    }
}

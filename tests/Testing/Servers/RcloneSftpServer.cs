namespace Testing.Servers;

/// <summary>A second make of SFTP server. It takes a password, and answers reads out of order.</summary>
public sealed class RcloneSftpServer : FileServer
{
    public string CacheTime { get; init; } = "0s";

    public override string Login => $"User: {User}, Password: '{Password}', HostKey: '{File.ReadAllText(Folder["cache/serve-sftp/id_ed25519.pub"]).Trim()}'";

    protected override string AlpinePackages => "rclone";

    public override string UrlOfFiles(int? port = null) => $"sftp://127.0.0.1:{port ?? Port}";

    protected override string Prepare() => $"""
        mkdir -p cache/serve-sftp
        chmod 777 cache cache/serve-sftp
        exec '{(Tools.UsesContainers ? "rclone" : $"{CopyOf(Path.GetDirectoryName(Tools.Require("rclone/bin/rclone"))!)}/rclone")}' serve sftp files \
          --addr {Address}:{Port} --user {User} --pass '{Password}' --read-only --dir-cache-time {CacheTime} --config /dev/null --cache-dir cache
        """;
}

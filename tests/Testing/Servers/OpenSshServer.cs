namespace Testing.Servers;

/// <summary>OpenSSH with its stock limits and three host keys. It takes only keys: a password would need an account of the machine.</summary>
public sealed class OpenSshServer : FileServer
{
    public const string Passphrase = "test passphrase";

    /// <summary>Lines of sshd_config, which win over the usual ones.</summary>
    public string Config { get; init; } = "";

    public override string Login => $"User: {User}, PrivateKeyFile: '{KeyFile("user")}', HostKey: '{PublicKey("ed25519")}'";

    protected override string AlpinePackages => "openssh-server openssh-keygen";

    public override string UrlOfFiles(int? port = null) => $"sftp://127.0.0.1:{port ?? Port}{Files}";

    /// <summary>The host keys are "ed25519", "ecdsa" and "rsa". The user's are "user", and "locked", which has a passphrase.</summary>
    public string KeyFile(string name) => Folder[name];

    public string PublicKey(string name) => File.ReadAllText(KeyFile($"{name}.pub")).Trim();

    protected override string Prepare()
    {
        var tool = Tools.UsesContainers ? null : CopyOf(Path.GetFullPath("../..", Tools.Require("openssh/bin/sshd")));
        Folder.Write("sshd_config", $"""
            {Config}
            ListenAddress {Address}:{Port}
            HostKey {KeyFile("ed25519")}
            HostKey {KeyFile("ecdsa")}
            HostKey {KeyFile("rsa")}
            AuthorizedKeysFile {KeyFile("user.pub")} {KeyFile("locked.pub")}
            PidFile none
            StrictModes no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            DisableForwarding yes
            Subsystem sftp internal-sftp
            ForceCommand internal-sftp
            {(tool is null ? "" : $"SshdSessionPath {tool}/libexec/sshd-session\nSshdAuthPath {tool}/libexec/sshd-auth")}

            # All tests come from one address, and some fail to log in on purpose.
            PerSourcePenalties no
            """);
        return $"""
            PATH='{tool ?? "/usr"}/bin':$PATH
            if [ ! -e user ]; then
              ssh-keygen -q -t ed25519 -N '' -f ed25519
              ssh-keygen -q -t ecdsa -N '' -f ecdsa
              ssh-keygen -q -t rsa -b 2048 -N '' -f rsa
              ssh-keygen -q -t ecdsa -a 1 -N '{Passphrase}' -f locked
              ssh-keygen -q -t ed25519 -N '' -f user
              chmod 644 user locked
            fi
            exec "$(command -v sshd)" -D -e -f "$PWD/sshd_config"
            """;
    }
}

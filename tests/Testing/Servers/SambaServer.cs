namespace Testing.Servers;

/// <summary>Samba, with the same files as the shares "files", "sealed", which demands encryption, and "public", which takes guests.</summary>
public sealed class SambaServer : FileServer
{
    public const string Domain = "TESTDOMAIN";

    /// <summary>Lines of smb.conf's global section.</summary>
    public string Config { get; init; } = "";

    public override string Login => $"User: {User}, Password: '{Password}'";

    protected override string AlpinePackages => "samba-server samba-common-tools";

    public override string UrlOfFiles(int? port = null) => $"smb://127.0.0.1:{port ?? Port}/files";

    protected override string Prepare()
    {
        Folder.Write("smb.conf", $"""
            [global]
            server role = standalone server
            workgroup = {Domain}
            {(Tools.UsesContainers ? "" : $"interfaces = {Address}\nbind interfaces only = yes")}
            smb ports = {Port}
            disable netbios = yes
            load printers = no
            disable spoolss = yes
            map to guest = bad user
            guest account = {User}
            private dir = {Folder["state/private"]}
            lock directory = {Folder["state/lock"]}
            state directory = {Folder["state/state"]}
            cache directory = {Folder["state/cache"]}
            pid directory = {Folder["state/pid"]}
            ncalrpc dir = {Folder["state/rpc"]}
            log file = {Folder["state/log"]}
            passdb backend = tdbsam:{Folder["state/private/passdb.tdb"]}
            {Config}
            [files]
            path = {Files}
            read only = no
            [sealed]
            path = {Files}
            smb encrypt = required
            [public]
            path = {Files}
            guest ok = yes
            """);

        // A container keeps its state to itself. smbd signals its whole process group as it ends, so it gets its own; it ends when its input closes.
        return $"""
            {(Tools.UsesContainers ? "mkdir /state; ln -s /state state" : "")}
            mkdir -p state/private state/lock state/state state/cache state/pid state/rpc
            rm -f state/pid/smbd.pid
            printf '%s\n' '{Password}' '{Password}' | '{Program("pdbedit")}' -s smb.conf -a -t -u {User}
            exec {(Tools.UsesContainers ? "" : "setsid")} '{Program("smbd")}' -F --no-process-group --debug-stdout -s "$PWD/smb.conf"
            """;
    }

    private static string Program(string name) => Tools.UsesContainers ? name : File.ResolveLinkTarget(Tools.Require($"debian/{name}"), returnFinalTarget: true)!.FullName;
}

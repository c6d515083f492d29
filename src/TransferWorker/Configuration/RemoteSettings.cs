using System.Text;
using Renci.SshNet;
using Renci.SshNet.Common;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Sftp;

namespace TransferWorker.Configuration;

/// <summary>How to log in to an SFTP or SMB server. Not a record, which would print its secrets.</summary>
internal sealed class RemoteSettings
{
    public required string User { get; init; }

    public required string? Password { get; init; }

    public required int MaxConnections { get; init; }

    public required PrivateKeyFile? PrivateKey { get; init; }

    public required HostKeys HostKeys { get; init; }

    /// <summary>Empty for an account of the server's own.</summary>
    public required string Domain { get; init; }

    public required bool RequireEncryption { get; init; }

    /// <summary>Null for any other kind of source.</summary>
    public static RemoteSettings? Read(Section section, SourcePrefix? prefix, string? user, string? password)
    {
        var domain = section.Text("Domain");
        if (prefix?.Scheme == "smb" && user?.Split('\\') is [var usersDomain, var name])
        {
            if (domain is not null)
            {
                section.Report("Domain", "User names a domain already. Keep one.");
            }

            (domain, user) = (usersDomain, name);
        }

        var settings = new RemoteSettings
        {
            User = user ?? "",
            Password = password,
            MaxConnections = section.Integer("MaxConnections", 4, 1, 32),
            PrivateKey = ReadPrivateKey(section),
            HostKeys = ReadHostKeys(section, prefix?.Root),
            Domain = domain ?? "",
            RequireEncryption = section.Flag("RequireEncryption") ?? false,
        };
        if (prefix is not { IsRemote: true })
        {
            return null;
        }

        if (settings.User.Length == 0)
        {
            section.Report("User", "It is required. Give the name to log in with.");
        }

        if (prefix.Scheme == "sftp" && !((string[])["Password", "PasswordFile", "PrivateKey", "PrivateKeyFile"]).Any(section.Has))
        {
            section.Report("PrivateKeyFile", "It is required, unless there is a Password.");
        }

        return settings;
    }

    private static PrivateKeyFile? ReadPrivateKey(Section section)
    {
        var (key, passphrase) = (section.Secret("PrivateKey"), section.Secret("Passphrase"));
        var setting = section.Has("PrivateKey") ? "PrivateKey" : "PrivateKeyFile";
        try
        {
            return key is null ? null : new PrivateKeyFile(new MemoryStream(Encoding.UTF8.GetBytes(key + "\n")), passphrase);
        }
        catch (SshPassPhraseNullOrEmptyException)
        {
            section.Report(setting, "The key is encrypted. Set Passphrase or PassphraseFile.");
        }
        catch (Exception)
        {
            // Each format fails in its own way, and might quote the key.
            section.Report(setting, $"It is not a private key in OpenSSH, PEM or PuTTY form{(passphrase is null ? "" : ", or the Passphrase is wrong")}.");
        }

        return null;
    }

    private static HostKeys ReadHostKeys(Section section, SourceAddress? server)
    {
        var keys = new HostKeys();
        if (!section.List("HostKey").All(keys.TryPin))
        {
            section.Report("HostKey", "Give a fingerprint that starts with SHA256:, as 'check' shows it, or the line from the server's .pub file.");
        }

        if (section.Get("KnownHostsFile", section.ReadFile) is { } knownHosts && server is not null)
        {
            keys.AddKnownHosts(knownHosts, server.BareHost, server.Port);
        }

        return keys;
    }
}

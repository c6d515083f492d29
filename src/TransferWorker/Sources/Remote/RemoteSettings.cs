using System.Diagnostics.CodeAnalysis;
using TransferWorker.Configuration;

namespace TransferWorker.Sources.Remote;

/// <summary>How to log in to an SFTP or SMB server.</summary>
internal abstract record RemoteSettings : SourceSettings
{
    [SetsRequiredMembers]
    protected RemoteSettings(Section section, SourceSettings common)
        : base(common)
    {
        User = section.Required("User", text => text, "Give the name to log in with.") ?? "";
        Password = section.Secret("Password");
        MaxConnections = section.Integer("MaxConnections", 4, 1, 32);
    }

    public static IReadOnlyList<string> SettingNames { get; } = ["User", "Password", "PasswordFile", "MaxConnections"];

    public string User { get; protected init; }

    public string? Password { get; }

    public int MaxConnections { get; }
}

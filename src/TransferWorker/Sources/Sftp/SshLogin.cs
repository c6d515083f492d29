using System.Net.Sockets;
using Renci.SshNet;
using Renci.SshNet.Common;
using Renci.SshNet.Messages.Transport;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Sftp;

/// <summary>Connects to one server, checks its host key, and only then logs in. It blocks, and runs once at a time.</summary>
internal sealed class SshLogin(SftpSettings settings)
{
    // Best first. With GCM the framework does all the work, in place and in hardware.
    private static readonly string[] FastCiphers = ["aes128-gcm@openssh.com", "aes256-gcm@openssh.com"];

    private readonly SourceAddress _server = settings.Prefix.Root!;
    private string? _trustedKeyType;

    public SshChannel Connect()
    {
        // A server has a key of each type and shows one. The trusted one may be another.
        for (List<(string Type, string Fingerprint)> unknown = []; ;)
        {
            var (info, known) = (Describe(unknown.Select(key => key.Type)), unknown.Count);
            var channel = new SshChannel(info);
            var isTrusted = false;
            channel.HostKeyReceived += (_, offer) => isTrusted = offer.CanTrust = Judge(offer, unknown);
            try
            {
                channel.Connect();
                return channel;
            }
            catch (Exception exception)
            {
                channel.Dispose();
                if (isTrusted)
                {
                    throw IsRefusal(exception) ? RemoteFailures.LoginRefused(_server, settings.User, exception.Message) : Explain(exception);
                }

                if (unknown.Count == known || settings.HostKeys.IsEmpty)
                {
                    throw unknown.Count > 0 ? UnknownKey(unknown) : Explain(exception);
                }
            }
            finally
            {
                info.AuthenticationMethods.ToList().ForEach(method => method.Dispose());
            }
        }
    }

    public Exception Explain(Exception exception) => exception switch
    {
        SshConnectionException { DisconnectReason: DisconnectReason.KeyExchangeFailed or DisconnectReason.ProtocolVersionNotSupported } =>
            RemoteFailures.Mismatch(_server, $"and the worker cannot agree on how to talk. {exception.Message}"),
        SshOperationTimeoutException or OperationCanceledException => RemoteFailures.Silent(_server),
        SshException or SocketException or IOException => RemoteFailures.Unreachable(_server, exception),
        _ => exception,
    };

    private static string TypeOf(string algorithm) => algorithm.StartsWith("rsa-", StringComparison.Ordinal) ? "ssh-rsa" : algorithm;

    private static void MoveToFront<T>(IOrderedDictionary<string, T> algorithms, IEnumerable<string> names)
    {
        foreach (var (position, name) in names.ToList().Index())
        {
            algorithms.SetPosition(name, position);
        }
    }

    // Some servers answer a wrong password by hanging up.
    private bool IsRefusal(Exception exception) => exception is SshAuthenticationException
        || (exception is SshConnectionException { DisconnectReason: var reason } && (settings.Password is not null || reason is not (DisconnectReason.ConnectionLost or DisconnectReason.None)));

    private bool Judge(HostKeyEventArgs offer, List<(string, string)> unknown)
    {
        var (type, fingerprint) = (TypeOf(offer.HostKeyName), HostKeys.FingerprintOf(offer.HostKey));
        if (!settings.HostKeys.Trusts(fingerprint))
        {
            unknown.Add((type, fingerprint));
            return false;
        }

        _trustedKeyType = type;
        return true;
    }

    private TransferException UnknownKey(List<(string Type, string Fingerprint)> keys) => RemoteFailures.Mismatch(
        _server,
        $"has an unknown host key: {string.Join(", ", keys.Select(key => $"{key.Fingerprint} ({key.Type})"))}. Confirm it with the server's owner, then set it as HostKey.");

    private ConnectionInfo Describe(IEnumerable<string> refusedKeyTypes)
    {
        var info = new ConnectionInfo(_server.BareHost, _server.Port, settings.User, [.. Methods()]) { Timeout = settings.Timeout };
        foreach (var name in info.HostKeyAlgorithms.Keys.Where(name => name.Contains("-cert-", StringComparison.Ordinal) || refusedKeyTypes.Contains(TypeOf(name))).ToList())
        {
            info.HostKeyAlgorithms.Remove(name);
        }

        MoveToFront(info.HostKeyAlgorithms, info.HostKeyAlgorithms.Keys.Where(name => TypeOf(name) == _trustedKeyType));
        MoveToFront(info.Encryptions, FastCiphers);
        return info;
    }

    private IEnumerable<AuthenticationMethod> Methods()
    {
        if (settings.PrivateKey is { } key)
        {
            yield return new PrivateKeyAuthenticationMethod(settings.User, key);
        }

        if (settings.Password is { } password)
        {
            var plain = new PasswordAuthenticationMethod(settings.User, password);
            yield return plain;
            yield return new PromptedPassword(plain, password);
        }
    }

    /// <summary>For servers that take a password only at a prompt.</summary>
    private sealed class PromptedPassword : KeyboardInteractiveAuthenticationMethod
    {
        private readonly PasswordAuthenticationMethod _plain;

        public PromptedPassword(PasswordAuthenticationMethod plain, string password)
            : base(plain.Username)
        {
            _plain = plain;
            AuthenticationPrompt += (_, question) => question.Prompts.ToList().ForEach(prompt => prompt.Response = prompt.IsEchoed ? "" : password);
        }

        // A password that has just been refused would count against the account twice.
        public override AuthenticationResult Authenticate(Session session) =>
            _plain.AllowedAuthentications is null ? base.Authenticate(session) : AuthenticationResult.Failure;
    }
}

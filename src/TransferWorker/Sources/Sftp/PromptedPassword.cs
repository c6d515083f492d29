using Renci.SshNet;

namespace TransferWorker.Sources.Sftp;

/// <summary>Keyboard-interactive login, for servers that take a password only at a prompt.</summary>
internal sealed class PromptedPassword : KeyboardInteractiveAuthenticationMethod
{
    private readonly PasswordAuthenticationMethod _plain;

    public PromptedPassword(PasswordAuthenticationMethod plain, string password)
        : base(plain.Username)
    {
        _plain = plain;
        AuthenticationPrompt += (_, question) =>
        {
            foreach (var prompt in question.Prompts)
            {
                prompt.Response = prompt.IsEchoed ? "" : password;
            }
        };
    }

    public override AuthenticationResult Authenticate(Session session)
    {
        // A password that has just been refused would count against the account twice.
        var wasRefused = _plain.AllowedAuthentications is not null;
        return wasRefused ? AuthenticationResult.Failure : base.Authenticate(session);
    }
}

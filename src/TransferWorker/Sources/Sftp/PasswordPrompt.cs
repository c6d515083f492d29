namespace TransferWorker.Sources.Sftp;

/// <summary>Tells a prompt for the account's password from one for a code, a PIN or a new password.</summary>
internal static class PasswordPrompt
{
    // A server prompts in its own language.
    private static readonly string[] PasswordWords =
    [
        "password", "passwd", "passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "lösenord", "hasło",
        "пароль", "密码", "密碼", "パスワード", "암호", "비밀번호",
    ];

    private static readonly string[] OtherSecrets = ["new password", "new unix password", "one-time", "one time", "otp password"];

    public static bool Matches(string prompt) => ContainsAny(prompt, PasswordWords) && !ContainsAny(prompt, OtherSecrets);

    private static bool ContainsAny(string prompt, string[] phrases) =>
        phrases.Any(phrase => prompt.Contains(phrase, StringComparison.OrdinalIgnoreCase));
}

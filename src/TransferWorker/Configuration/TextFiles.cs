using System.Text;

namespace TransferWorker.Configuration;

/// <summary>Reads text as editors save it: UTF-8, or whatever a byte order mark says. Anything else is refused, never guessed at.</summary>
internal static class TextFiles
{
    public const string NotUnicode = "It is not UTF-8 text. Save it as UTF-8.";

    public static StreamReader Open(Stream stream) =>
        new(stream, new UTF8Encoding(encoderShouldEmitUTF8Identifier: true, throwOnInvalidBytes: true), detectEncodingFromByteOrderMarks: true, leaveOpen: true);

    /// <exception cref="FormatException">The file is too long, or is not text.</exception>
    public static string Read(string path, int mostCharacters)
    {
        using var file = File.OpenRead(path);
        using var reader = Open(file);
        var text = new StringBuilder();
        Span<char> chunk = stackalloc char[1024];
        try
        {
            for (int read; text.Length <= mostCharacters && (read = reader.Read(chunk)) > 0;)
            {
                text.Append(chunk[..read]);
            }
        }
        catch (DecoderFallbackException)
        {
            throw new FormatException(NotUnicode);
        }

        return text.Length <= mostCharacters ? text.ToString() : throw new FormatException($"It has more than {mostCharacters} characters.");
    }
}

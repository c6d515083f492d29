using System.Text;
using System.Text.Unicode;
using Microsoft.Net.Http.Headers;
using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>The name under which a server offers a file.</summary>
internal static class ServedNames
{
    /// <summary>The name in a Content-Disposition header, or else the last part of the address.</summary>
    public static string Choose(string? disposition, SourceAddress address)
    {
        var name = ReadFileName(disposition);

        // The server chooses this text, and must not choose a folder with it.
        name = name[(name.LastIndexOfAny(['/', '\\']) + 1)..].Trim();
        return name is "" or "." or ".." ? address.Name.ToString() : name;
    }

    private static string ReadFileName(string? disposition)
    {
        if (disposition is null || !ContentDispositionHeaderValue.TryParse(ReadAsUtf8(disposition), out var header))
        {
            return "";
        }

        return header.FileNameStar.HasValue ? header.FileNameStar.ToString() : HeaderUtilities.UnescapeAsQuotedString(
            header.FileName).ToString();
    }

    // Headers arrive as Latin-1, and most servers write a plain filename in UTF-8.
    private static string ReadAsUtf8(string header)
    {
        var bytes = Encoding.Latin1.GetBytes(header);
        return Utf8.IsValid(bytes) ? Encoding.UTF8.GetString(bytes) : header;
    }
}

using System.Text;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.WebUtilities;
using Microsoft.Net.Http.Headers;
using TransferWorker.Configuration;

namespace TransferWorker.Gateway;

/// <summary>Walks a multipart form: collects its fields, and stops at each file without reading it.</summary>
internal sealed class FormReader(string boundary, Stream body, RequestFields fields)
{
    private const int MostFiles = 1000;

    private readonly MultipartReader _reader = new(boundary, body, bufferSize: 64 * 1024);
    private int _files;

    public static string BoundaryOf(HttpRequest request) =>
        MediaTypeHeaderValue.TryParse(request.ContentType, out var type) && type.MediaType.Equals("multipart/form-data", StringComparison.OrdinalIgnoreCase)
        && HeaderUtilities.RemoveQuotes(type.Boundary) is { Length: > 0 and <= 256 } boundary
            ? boundary.ToString()
            : throw new Refusal(StatusCodes.Status415UnsupportedMediaType, "POST takes multipart/form-data, with its boundary in Content-Type. To send one file as the body, PUT it to its key.");

    public async Task<(string Name, MultipartSection Section)?> NextFileAsync(CancellationToken cancellationToken)
    {
        try
        {
            while (await _reader.ReadNextSectionAsync(cancellationToken) is { } section)
            {
                var disposition = section.GetContentDispositionHeader() ?? throw new InvalidDataException("A part has no valid Content-Disposition.");
                if ((disposition.FileNameStar.HasValue ? disposition.FileNameStar : disposition.FileName).ToString() is { Length: > 0 } name)
                {
                    // Clients escape a quote in either way, and old ones send a Windows path.
                    name = name.Replace("%22", "\"", StringComparison.Ordinal).Replace("\\\"", "\"", StringComparison.Ordinal).Replace('\\', '/');
                    return name.Contains('\uFFFD', StringComparison.Ordinal) ? throw Refusal.BadRequest("A file's name is not UTF-8. Send the form as UTF-8.")
                        : ++_files <= MostFiles ? (name, section)
                        : throw new Refusal(StatusCodes.Status413PayloadTooLarge, $"A form may have {MostFiles} files.");
                }

                // A browser sends a file input that was left empty with no name and no bytes.
                var value = await ReadFieldAsync(section.Body, cancellationToken);
                var isFile = disposition.Parameters.Any(parameter => parameter.Name.Equals("filename", StringComparison.OrdinalIgnoreCase));
                fields.Set(disposition.Name.ToString(), isFile && value.Length > 0 ? throw Unnamed() : value);
            }

            return _files > 0 ? null : throw Refusal.BadRequest("The form holds no file. With curl, write -F file=@NAME.");
        }
        catch (DecoderFallbackException)
        {
            throw Unnamed();
        }
        catch (Exception malformed) when (malformed is InvalidDataException or IOException)
        {
            throw Refusal.BadRequest($"The form is malformed. {malformed.Message}");
        }
    }

    private static Refusal Unnamed() => Refusal.BadRequest("A part is neither a field of UTF-8 text nor a file with a name. Give each file a filename.");

    private static async Task<string> ReadFieldAsync(Stream value, CancellationToken cancellationToken)
    {
        using var reader = TextFiles.Open(value);
        var (text, chunk) = (new StringBuilder(), new char[256]);
        for (int read; (read = await reader.ReadAsync(chunk, cancellationToken)) > 0;)
        {
            text.Append(chunk, 0, text.Length <= RequestFields.MostCharacters ? read : throw RequestFields.TooLarge());
        }

        return text.ToString();
    }
}

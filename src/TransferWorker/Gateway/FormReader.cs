using System.Text;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.WebUtilities;
using Microsoft.Net.Http.Headers;
using TransferWorker.Configuration;

namespace TransferWorker.Gateway;

/// <summary>Walks a multipart form: collects its fields, and stops at each file without reading it.</summary>
internal sealed class FormReader(string boundary, Stream body, RequestFields fields)
{
    private const int MaxFiles = 1000;
    private const int MaxBoundaryLength = 256;

    private readonly MultipartReader _reader = new(boundary, body, bufferSize: 64 * 1024);
    private int _fileCount;

    public static string BoundaryOf(HttpRequest request)
    {
        if (MediaTypeHeaderValue.TryParse(request.ContentType, out var type)
            && type.MediaType.Equals("multipart/form-data", StringComparison.OrdinalIgnoreCase))
        {
            var boundary = HeaderUtilities.RemoveQuotes(type.Boundary);
            if (boundary.Length is > 0 and <= MaxBoundaryLength)
            {
                return boundary.ToString();
            }
        }

        throw new GatewayException(
            StatusCodes.Status415UnsupportedMediaType,
            "POST takes multipart/form-data, with its boundary in Content-Type. To send one file as the body, PUT it to its key.");
    }

    /// <summary>Reads up to the next file, and adds the fields before it to the request's. Null at the form's end.</summary>
    public async Task<(string Name, MultipartSection Section)?> ReadNextFileAsync(CancellationToken cancellationToken)
    {
        try
        {
            while (await _reader.ReadNextSectionAsync(cancellationToken) is { } section)
            {
                var disposition = section.GetContentDispositionHeader()
                    ?? throw new InvalidDataException("A part has no valid Content-Disposition.");
                var fileName = ReadFileName(disposition);
                if (fileName.Length > 0)
                {
                    CountFile();
                    return (fileName, section);
                }

                // A browser sends a file input that was left empty with no name and no bytes.
                var value = await ReadFieldAsync(section.Body, cancellationToken);
                if (value.Length > 0 && IsFileInput(disposition))
                {
                    throw UnnamedFile();
                }

                fields.Set(disposition.Name.ToString(), value);
            }

            if (_fileCount == 0)
            {
                throw GatewayException.BadRequest("The form holds no file. With curl, write -F file=@NAME.");
            }

            return null;
        }
        catch (DecoderFallbackException)
        {
            throw UnnamedFile();
        }
        catch (Exception malformed) when (malformed is InvalidDataException or IOException)
        {
            throw GatewayException.BadRequest($"The form is malformed. {malformed.Message}");
        }
    }

    /// <summary>Empty for a field.</summary>
    private static string ReadFileName(ContentDispositionHeaderValue disposition)
    {
        var sent = disposition.FileNameStar.HasValue ? disposition.FileNameStar : disposition.FileName;

        // Clients escape a quote in either way, and old ones send a Windows path.
        var name = sent.ToString()
            .Replace("%22", "\"", StringComparison.Ordinal)
            .Replace("\\\"", "\"", StringComparison.Ordinal)
            .Replace('\\', '/');
        if (name.Contains('\uFFFD', StringComparison.Ordinal))
        {
            throw GatewayException.BadRequest("A file's name is not UTF-8. Send the form as UTF-8.");
        }

        return name;
    }

    private static bool IsFileInput(ContentDispositionHeaderValue disposition) =>
        disposition.Parameters.Any(parameter => parameter.Name.Equals("filename", StringComparison.OrdinalIgnoreCase));

    private static GatewayException UnnamedFile() =>
        GatewayException.BadRequest("A part is neither a field of UTF-8 text nor a file with a name. Give each file a filename.");

    private static async Task<string> ReadFieldAsync(Stream value, CancellationToken cancellationToken)
    {
        using var reader = TextFiles.Open(value);
        var text = new StringBuilder();
        var chunk = new char[256];
        while (true)
        {
            var count = await reader.ReadAsync(chunk, cancellationToken);
            if (count == 0)
            {
                return text.ToString();
            }

            if (text.Length > RequestFields.MaxLength)
            {
                throw RequestFields.TooLarge();
            }

            text.Append(chunk, 0, count);
        }
    }

    private void CountFile()
    {
        _fileCount++;
        if (_fileCount > MaxFiles)
        {
            throw new GatewayException(StatusCodes.Status413PayloadTooLarge, $"A form may have {MaxFiles} files.");
        }
    }
}

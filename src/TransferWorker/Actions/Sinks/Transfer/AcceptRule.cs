using System.Text.RegularExpressions;
using TransferWorker.Configuration;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>A route's <c>Accept</c>: the media types that it stores.</summary>
internal sealed partial class AcceptRule(string[] patterns)
{
    private const string Unknown = "application/octet-stream";

    /// <summary>Null if the route has none.</summary>
    public static AcceptRule? Read(Section section)
    {
        var patterns = Array.ConvertAll(section.List("Accept"), Normalize);
        if (!Array.TrueForAll(patterns, PatternSyntax().IsMatch))
        {
            section.Report("Accept", "List media types such as image/jpeg, \"image/*\" or \"*/*\".");
        }

        return patterns.Length == 0 ? null : new AcceptRule(patterns);
    }

    public bool AcceptsEverything { get; } = patterns.Contains("*/*");

    /// <param name="file">The file.</param>
    /// <param name="head">Its first bytes. Null if they are compressed for transport, and so tell nothing.</param>
    public void Require(SourceStream file, ReadOnlyMemory<byte>? head)
    {
        var claimed = Normalize(ContentTypes.Choose(file.ContentType, file.Address.Path));
        var type = head is { } bytes ? Judge(bytes.Span, claimed) : claimed;
        foreach (var pattern in patterns)
        {
            if (Matches(pattern, type))
            {
                return;
            }
        }

        var what = type == Unknown && claimed != Unknown ? $"is sent as {claimed}, but does not start like one" : $"is {type}";
        var accepted = string.Join(", ", patterns);
        throw TransferException.Permanent(
            Stage.Source,
            Reason.UnexpectedType,
            $"{file.Address} {what}, and the route accepts {accepted}. Check its URL.");
    }

    private static string Judge(ReadOnlySpan<byte> head, string claimed)
    {
        var sniffed = ContentSniffer.Sniff(head);
        if (ContentSniffer.HasSignature(claimed))
        {
            return sniffed ?? Unknown;
        }

        // Many formats are a zip inside, and only their type or name says which.
        var isZipBased = sniffed == ContentSniffer.Zip && claimed.StartsWith("application/", StringComparison.Ordinal) && claimed != Unknown;
        return isZipBased ? claimed : sniffed ?? claimed;
    }

    private static bool Matches(string pattern, string type) =>
        pattern.EndsWith('*') ? type.AsSpan().StartsWith(pattern.AsSpan(..^1)) : type == pattern;

    /// <summary>In lower case, without parameters, and by its standard name.</summary>
    private static string Normalize(string type)
    {
        var parameters = type.IndexOf(';', StringComparison.Ordinal);
        var name = (parameters < 0 ? type : type[..parameters]).Trim().ToLowerInvariant();
        return name switch
        {
            "image/jpg" or "image/pjpeg" => ImageTypes.Jpeg,
            "application/x-zip-compressed" => ContentSniffer.Zip,
            "application/x-gzip" => ContentSniffer.Gzip,
            _ => name,
        };
    }

    [GeneratedRegex(@"^(\*/\*|[a-z]+/(\*|[a-z0-9][a-z0-9!#$&^_.+-]*))\z")]
    private static partial Regex PatternSyntax();
}

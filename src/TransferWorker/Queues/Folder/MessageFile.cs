using System.Globalization;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using TransferWorker.Model;

namespace TransferWorker.Queues.Folder;

internal sealed record MessageFileHeader(
    int Version,
    string Id,
    DateTimeOffset Sent,
    string? Group = null,
    MessageAttribute[]? Attributes = null);

/// <summary>
/// A message on disk: a line of JSON, then the body. Its name holds its place in line, its group and its receive count,
/// and its modification time is when it becomes visible. See docs/formats.md.
/// </summary>
internal sealed partial class MessageFile(string stem, int receiveCount, DateTime visibleAt)
{
    public const string Pattern = "*.msg";

    private const int Version = 1;
    private const int GroupHashLength = 16;
    private const int MaxFileSize = 8 * QueueMessage.MaxBytes;

    private static long s_lastSequence;

    /// <summary>The part of the name that never changes. Names sort in the order of sending.</summary>
    public string Stem => stem;

    public string GroupHash { get; } = stem[^GroupHashLength..];

    public int ReceiveCount { get; set; } = receiveCount;

    public DateTime VisibleAt { get; set; } = visibleAt;

    /// <summary>When it first could not be read, if it has not been read since.</summary>
    public DateTime? FailingSince { get; set; }

    public string Name => $"{stem}.{ReceiveCount}.msg";

    public static MessageFile? FromName(string name, DateTime modified)
    {
        var match = NameSyntax().Match(name);
        if (!match.Success)
        {
            return null;
        }

        var receiveCount = int.Parse(match.Groups[2].ValueSpan, CultureInfo.InvariantCulture);
        return new MessageFile(stem: match.Groups[1].Value, receiveCount, modified);
    }

    public static (string Name, byte[] Content) Compose(OutgoingMessage message, bool isFifo, DateTimeOffset now)
    {
        var id = Guid.NewGuid();
        var header = new MessageFileHeader(Version, id.ToString(), now, message.GroupIn(isFifo), message.Attributes);
        var groupHash = Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(header.Group ?? "")))[..GroupHashLength];
        var headerLine = JsonSerializer.SerializeToUtf8Bytes(header, QueueJson.Default.MessageFileHeader);
        byte[] content = [.. headerLine, (byte)'\n', .. Encoding.UTF8.GetBytes(message.Body)];
        return ($"{TakeSequenceNumber(now):D19}-{id:N}-{groupHash}.0.msg", content);
    }

    /// <summary>Reads the file at <paramref name="path"/>, as the delivery that this name stands for.</summary>
    /// <exception cref="InvalidDataException">The file is not a message.</exception>
    public QueueMessage Read(string path)
    {
        var content = ReadContent(path);

        // A file that has no line feed is refused for its empty header.
        var headerLength = Math.Max(content.AsSpan().IndexOf((byte)'\n'), 0);
        var header = ParseHeader(content.AsSpan(0, headerLength));
        return new QueueMessage
        {
            Id = header.Id,
            Body = Encoding.UTF8.GetString(content.AsSpan(headerLength + 1)),
            Receipt = Name,
            Sent = header.Sent,
            ReceiveCount = ReceiveCount,
            Group = header.Group,
            Attributes = header.Attributes ?? [],
        };
    }

    private static byte[] ReadContent(string path)
    {
        var file = new FileInfo(path);
        if (file.Exists && file.Attributes.HasFlag(FileAttributes.ReparsePoint))
        {
            file = file.ResolveLinkTarget(returnFinalTarget: true) as FileInfo ?? file;
        }

        // A pipe or a device has no length, and opening one could block for ever.
        if (!file.Exists || file.Length is 0 or > MaxFileSize)
        {
            throw new InvalidDataException("It is empty, too large, or not a regular file.");
        }

        return File.ReadAllBytes(path);
    }

    private static MessageFileHeader ParseHeader(ReadOnlySpan<byte> line)
    {
        try
        {
            var header = JsonSerializer.Deserialize(line, QueueJson.Default.MessageFileHeader);
            if (header is null || header.Version != Version)
            {
                throw new InvalidDataException($"It is not in format {Version}.");
            }

            return header;
        }
        catch (JsonException)
        {
            throw new InvalidDataException("Its first line is not a message's header.");
        }
    }

    // Rises even when the clock stands still or steps back.
    private static long TakeSequenceNumber(DateTimeOffset now)
    {
        while (true)
        {
            var last = Interlocked.Read(ref s_lastSequence);
            var next = Math.Max(last + 1, now.UtcTicks);
            if (Interlocked.CompareExchange(ref s_lastSequence, next, last) == last)
            {
                return next;
            }
        }
    }

    [GeneratedRegex(@"^([0-9]{19}-[0-9a-f]{32}-[0-9a-f]{16})\.([0-9]{1,9})\.msg\z")]
    private static partial Regex NameSyntax();
}

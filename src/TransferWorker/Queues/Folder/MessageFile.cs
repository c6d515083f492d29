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
    public const int Version = 1;

    private const int GroupHashLength = 16;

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

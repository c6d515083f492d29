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
internal sealed partial class MessageFile(MessageStem stem, int receiveCount, DateTime visibleAt)
{
    public const int Version = 1;

    private const string Extension = ".msg";
    private const int GroupHashLength = 16;

    private static long s_lastSequence;

    public MessageStem Stem => stem;

    public int ReceiveCount { get; set; } = receiveCount;

    public DateTime VisibleAt { get; set; } = visibleAt;

    /// <summary>The file ahead of it in its FIFO group, within a <see cref="FileWindow"/>.</summary>
    public MessageFile? Previous { get; set; }

    public MessageFile? Next { get; set; }

    public string Name => $"{stem}.{ReceiveCount}{Extension}";

    /// <summary>The methods that read a name take only one that passes this.</summary>
    public static bool IsName(ReadOnlySpan<char> name) => NameSyntax().IsMatch(name);

    public static MessageFile FromName(ReadOnlySpan<char> name) => new(MessageStem.Parse(name), ReceiveCountOf(name), visibleAt: default);

    public static int ReceiveCountOf(ReadOnlySpan<char> name) =>
        int.Parse(name[(MessageStem.Length + 1)..^Extension.Length], CultureInfo.InvariantCulture);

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

    [GeneratedRegex(@"^[0-9]{19}-[0-9a-f]{32}-[0-9a-f]{16}\.[0-9]{1,9}\.msg\z")]
    private static partial Regex NameSyntax();
}

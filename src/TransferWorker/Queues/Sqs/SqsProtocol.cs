using System.Globalization;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>What both clients say to SQS, and make of its answers.</summary>
internal static class SqsProtocol
{
    private const long MaxTimestamp = 253_402_300_799_999;

    /// <summary>An entry's id is its position in the batch.</summary>
    public static readonly string[] EntryIds = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

    public static readonly List<string> AllAttributes = ["All"];

    public static readonly List<string> SystemAttributes =
        ["SentTimestamp", "ApproximateReceiveCount", "MessageGroupId", "AWSTraceHeader"];

    public static int ToWholeSeconds(TimeSpan time) => (int)Math.Ceiling(time.TotalSeconds);

    public static DateTimeOffset ReadSent(ReadOnlySpan<byte> text) =>
        long.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out var milliseconds) && milliseconds <= MaxTimestamp
            ? DateTimeOffset.FromUnixTimeMilliseconds(milliseconds)
            : default;

    public static int ReadReceiveCount(ReadOnlySpan<byte> text) =>
        int.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out var count) ? count : 1;

    public static void RecordFailure(BatchEntry entry, bool isSenderFault, string? code, string? message)
    {
        entry.Status = isSenderFault ? EntryStatus.Refused : EntryStatus.Unconfirmed;
        entry.Error = $"{code}: {message}";
    }

    public static InvalidDataException Incomplete() => new("The reply holds a message without an id or a receipt.");

    public static InvalidDataException TooLarge() => new("The reply holds a message that is larger than SQS allows.");
}

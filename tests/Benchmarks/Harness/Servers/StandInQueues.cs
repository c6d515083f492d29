using System.Diagnostics;
using System.Globalization;
using System.Security.Cryptography;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;

namespace Benchmarks.Servers;

/// <summary>
/// The calls of SQS's JSON protocol that a healthy worker makes, for queues whose URLs end in their numbers. A message is
/// delivered once, unless the worker hands it back.
/// </summary>
internal sealed class StandInQueues
{
    // Once all is deleted, a whole long poll would only hold up the worker's shutdown.
    private static readonly TimeSpan FinalPollWait = TimeSpan.FromMilliseconds(100);
    private static readonly JsonSerializerOptions ShortEscapes = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };
    private static readonly byte[] MessagesStart = "{\"Messages\":["u8.ToArray();
    private static readonly byte[] SuccessfulStart = "{\"Successful\":["u8.ToArray();
    private static readonly byte[] Comma = ","u8.ToArray();
    private static readonly byte[] ListEnd = "]}"u8.ToArray();

    // Written beforehand, so that a receive only copies.
    private readonly byte[][] _messages;
    private readonly bool[] _isDeleted;
    private readonly Queue<int>[] _visible;
    private readonly Lock _lock = new();
    private readonly TaskCompletionSource _allDeleted = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private TaskCompletionSource _arrival = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private int _sent;

    public StandInQueues(IEnumerable<string> bodies, int queues)
    {
        _messages = [.. bodies.Select(Describe)];
        _isDeleted = new bool[_messages.Length];
        _visible = [.. Enumerable.Range(0, queues).Select(_ => new Queue<int>())];
        DeletedAt = new List<long>(_messages.Length);
    }

    /// <summary>When each message was deleted, in that order, as <see cref="Stopwatch"/> timestamps.</summary>
    public List<long> DeletedAt { get; }

    /// <summary>The messages that have been sent and not deleted.</summary>
    public int Count => _sent - DeletedAt.Count;

    /// <summary>Deals the next messages out to the queues.</summary>
    public void Send(int count)
    {
        lock (_lock)
        {
            for (var i = 0; i < count; i++)
            {
                MakeVisible(_sent);
                _sent++;
            }
        }
    }

    /// <summary>Returns the reply in pieces, so that no body is copied on its way to the socket's buffer.</summary>
    public async ValueTask<List<byte[]>> AnswerAsync(string? action, JsonElement request) => action switch
    {
        "AmazonSQS.ReceiveMessage" => await ReceiveAsync(request),
        "AmazonSQS.DeleteMessageBatch" => Confirm(request, Delete),
        "AmazonSQS.ChangeMessageVisibilityBatch" => Confirm(request, ChangeVisibility),
        "AmazonSQS.GetQueueAttributes" => [DescribeQueue()],
        _ => throw new NotSupportedException($"The stand-in queue has no {action}."),
    };

    private static byte[] Describe(string body, int number) => JsonSerializer.SerializeToUtf8Bytes(new
    {
        MessageId = Guid.NewGuid(),
        ReceiptHandle = $"{number}",
        MD5OfBody = Convert.ToHexStringLower(CryptographicOperations.HashData(HashAlgorithmName.MD5, Encoding.UTF8.GetBytes(body))),
        Body = body,
        Attributes = new { SentTimestamp = $"{DateTimeOffset.UtcNow.ToUnixTimeMilliseconds()}", ApproximateReceiveCount = "1" },
    }, ShortEscapes);

    private static int ReadNumber(JsonElement entry) => int.Parse(entry.GetProperty("ReceiptHandle").GetString()!, CultureInfo.InvariantCulture);

    private static int ReadOptional(JsonElement request, string name, int fallback) =>
        request.TryGetProperty(name, out var value) ? value.GetInt32() : fallback;

    private static List<byte[]> Join(byte[] start, List<byte[]> items)
    {
        var pieces = new List<byte[]>((2 * items.Count) + 2) { start };
        foreach (var item in items)
        {
            if (pieces.Count > 1)
            {
                pieces.Add(Comma);
            }

            pieces.Add(item);
        }

        pieces.Add(ListEnd);
        return pieces;
    }

    private byte[] DescribeQueue()
    {
        lock (_lock)
        {
            var visible = _visible.Sum(queue => queue.Count);
            var counts = new { ApproximateNumberOfMessages = $"{visible}", ApproximateNumberOfMessagesNotVisible = $"{Count - visible}" };
            return JsonSerializer.SerializeToUtf8Bytes(new { Attributes = counts });
        }
    }

    private async ValueTask<List<byte[]>> ReceiveAsync(JsonElement request)
    {
        var url = request.GetProperty("QueueUrl").GetString()!;
        var queue = _visible[int.Parse(url.AsSpan(url.LastIndexOf('-') + 1), CultureInfo.InvariantCulture)];
        var maxCount = ReadOptional(request, "MaxNumberOfMessages", 1);
        var messages = new List<byte[]>(maxCount);
        Task? timeout = null;
        while (!TryTake(queue, maxCount, messages, out var arrival))
        {
            timeout ??= WaitOutPollAsync(TimeSpan.FromSeconds(ReadOptional(request, "WaitTimeSeconds", 0)));
            if (await Task.WhenAny(timeout, arrival) == timeout)
            {
                break;
            }
        }

        return Join(MessagesStart, messages);
    }

    private async Task WaitOutPollAsync(TimeSpan wait)
    {
        var timeout = Task.Delay(wait);
        if (await Task.WhenAny(timeout, _allDeleted.Task) != timeout)
        {
            await Task.Delay(FinalPollWait);
        }
    }

    private bool TryTake(Queue<int> queue, int maxCount, List<byte[]> messages, out Task nextArrival)
    {
        lock (_lock)
        {
            while (messages.Count < maxCount && queue.TryDequeue(out var number))
            {
                messages.Add(_messages[number]);
            }

            nextArrival = _arrival.Task;
            return messages.Count > 0;
        }
    }

    private List<byte[]> Confirm(JsonElement request, Action<JsonElement> apply)
    {
        var results = new List<byte[]>();
        lock (_lock)
        {
            foreach (var entry in request.GetProperty("Entries").EnumerateArray())
            {
                apply(entry);
                results.Add(Encoding.UTF8.GetBytes($"{{\"Id\":{entry.GetProperty("Id").GetRawText()}}}"));
            }
        }

        return Join(SuccessfulStart, results);
    }

    private void Delete(JsonElement entry)
    {
        var number = ReadNumber(entry);
        if (_isDeleted[number])
        {
            return;
        }

        _isDeleted[number] = true;
        DeletedAt.Add(Stopwatch.GetTimestamp());
        if (DeletedAt.Count == _messages.Length)
        {
            _allDeleted.SetResult();
        }
    }

    private void ChangeVisibility(JsonElement entry)
    {
        var number = ReadNumber(entry);
        if (ReadOptional(entry, "VisibilityTimeout", 0) == 0 && !_isDeleted[number])
        {
            MakeVisible(number);
        }
    }

    private void MakeVisible(int number)
    {
        _visible[number % _visible.Length].Enqueue(number);
        _arrival.SetResult();
        _arrival = new(TaskCreationOptions.RunContinuationsAsynchronously);
    }
}

using System.Text;

namespace TransferWorker.Model;

/// <summary>A message attribute. A binary one has its bytes in <paramref name="Value"/> as base64.</summary>
internal sealed record MessageAttribute(string Name, string Type, string Value)
{
    public static MessageAttribute Text(string name, string value) => new(name, "String", value);

    public bool IsBinary() => Type.StartsWith("Binary", StringComparison.Ordinal);
}

/// <summary>One delivery of a message. Its texts are UTF-8, in <see cref="MessageMemory"/> if it came from a queue.</summary>
/// <param name="packed">Its <see cref="MessageFields"/>.</param>
/// <param name="receiptCopy">If it has one, the fields can be released before the message is acknowledged.</param>
internal sealed class QueueMessage(ReadOnlyMemory<byte> packed, ReadOnlyMemory<byte> receiptCopy = default)
{
    /// <summary>SQS's limit for a body and its attributes together.</summary>
    public const int MaxBytes = 1 << 20;
    public const int MaxAttributes = 10;

    /// <summary>The most memory that a message takes: binary attributes are kept as base64, and a receipt comes on top.</summary>
    public const int MaxSize = (MaxBytes / 3 * 4) + (32 * 1024);

    private readonly long _sentTicks;
    private ReadOnlyMemory<byte> _packed = packed;
    private ReadOnlyMemory<byte> _receiptCopy = receiptCopy;
    private bool _hasMoved;
    private bool _isBorrowed;

    public required string Id { get; init; }

    public DateTimeOffset Sent { get => new(_sentTicks, TimeSpan.Zero); init => _sentTicks = value.UtcTicks; }

    /// <summary>How often the message has been received, this time included.</summary>
    public int ReceiveCount { get; init; } = 1;

    /// <summary>Messages of standard queues can have a group too, so this does not imply an order.</summary>
    public string? Group { get; init; }

    public MessageFields Fields =>
        _packed.IsEmpty ? throw new InvalidOperationException("A message was read after its release.") : new(_packed);

    public ReadOnlyMemory<byte> Body => Fields.Find(MessageField.Body);

    /// <summary>What the queue knows this delivery by.</summary>
    public ReadOnlyMemory<byte> Receipt => _receiptCopy.IsEmpty ? Fields.Find(MessageField.Receipt) : _receiptCopy;

    /// <summary>What it holds now of the memory that it was received into.</summary>
    public int Size => _hasMoved ? 0 : _packed.Length + _receiptCopy.Length;

    public int PackedLength => _packed.Length;

    /// <summary>Null if the message has no attribute with this name, which must be ASCII.</summary>
    public ReadOnlyMemory<byte>? FindAttribute(string name)
    {
        var isWanted = false;
        foreach (var (kind, text) in Fields)
        {
            if (kind == MessageField.AttributeName)
            {
                isWanted = Ascii.Equals(text.Span, name);
            }
            else if (kind == MessageField.AttributeValue && isWanted)
            {
                return text;
            }
        }

        return null;
    }

    /// <summary>A copy on the heap, which needs no release.</summary>
    public QueueMessage Copy() => new(_packed.ToArray(), Receipt.ToArray())
    {
        Id = Id,
        Sent = Sent,
        ReceiveCount = ReceiveCount,
        Group = Group,
    };

    /// <summary>Another reader of the same fields, which must not outlive them unless it moves. It cannot be acknowledged.</summary>
    public QueueMessage Borrow() => new(_packed)
    {
        Id = Id,
        Sent = Sent,
        ReceiveCount = ReceiveCount,
        Group = Group,
        _isBorrowed = true,
    };

    /// <summary>Moves its fields to the start of a rental, whose rest must be more fields, and takes on the duty to return that.</summary>
    public void MoveTo(Memory<byte> rental)
    {
        _packed.CopyTo(rental);
        Release();
        _packed = rental;
        _hasMoved = true;
        _isBorrowed = false;
    }

    /// <summary>Keeps only what acknowledging needs.</summary>
    public void ReleaseContent()
    {
        if (!_receiptCopy.IsEmpty)
        {
            Return(ref _packed);
        }
    }

    public void Release()
    {
        if (_isBorrowed)
        {
            _packed = default;
        }

        Return(ref _packed);
        Return(ref _receiptCopy);
    }

    private static void Return(ref ReadOnlyMemory<byte> bytes)
    {
        var returned = bytes;
        bytes = default;
        NativeBytes.Return(returned);
    }
}

using System.Text;

namespace TransferWorker.Model;

/// <summary>Writes messages, one after another, into rented space. Each finished one takes its own part of that space.</summary>
internal sealed class MessageDraft(MessageMemory memory)
{
    private Memory<byte> _space;
    private int _length;
    private int _fieldStart;
    private MessageField _kind;

    public MessageFields Fields => new(_space[.._length]);

    /// <summary>Where the current field goes on. Count what was written with <see cref="Advance"/>.</summary>
    public Span<byte> Free => _space.Span[_length..];

    public int MaxSize => memory.MaxRental;

    /// <summary>Has space of at least this size ready for the next message, if that takes no waiting.</summary>
    public bool TryReserve(int size)
    {
        _length = 0;
        if (_space.Length >= size)
        {
            return true;
        }

        Release();
        return memory.TryRent(size, out _space);
    }

    /// <inheritdoc cref="MessageMemory.RentAsync"/>
    public async Task ReserveAsync(int size, CancellationToken cancellationToken)
    {
        Release();
        _space = await memory.RentAsync(size, cancellationToken);
    }

    public void StartField(MessageField kind)
    {
        _kind = kind;
        _fieldStart = _length;
        Advance(MessageFields.HeadLength);
    }

    public void Advance(int count)
    {
        _length += count;
        MessageFields.WriteHead(_space.Span[_fieldStart..], _kind, _length - _fieldStart - MessageFields.HeadLength);
    }

    public void Add(MessageField kind, string? text)
    {
        if (text is not null)
        {
            StartField(kind);
            Advance(Encoding.UTF8.GetBytes(text, Free));
        }
    }

    public void Add(MessageAttribute[] attributes)
    {
        foreach (var attribute in attributes)
        {
            Add(MessageField.AttributeName, attribute.Name);
            Add(MessageField.AttributeType, attribute.Type);
            Add(MessageField.AttributeValue, attribute.Value);
        }
    }

    /// <summary>Takes the current field out again. The result is valid until the next field starts.</summary>
    public ReadOnlySpan<byte> RemoveField()
    {
        var text = _space.Span[(_fieldStart + MessageFields.HeadLength).._length];
        _length = _fieldStart;
        return text;
    }

    public QueueMessage Finish(string id, DateTimeOffset sent, int receiveCount, string? group)
    {
        var message = new QueueMessage(_space[.._length], TryCopyReceipt())
        {
            Id = id,
            Sent = sent,
            ReceiveCount = receiveCount,
            Group = group,
        };
        _space = _space[_length..];
        _length = 0;
        return message;
    }

    /// <summary>Gives back the space that no finished message has taken.</summary>
    public void Release()
    {
        NativeBytes.Return(_space);
        _space = default;
        _length = 0;
    }

    // A delete waits for its batch to fill. With its receipt apart, the body need not stay for that.
    private Memory<byte> TryCopyReceipt()
    {
        var receipt = Fields.Find(MessageField.Receipt);
        if (receipt.Length is 0 or > MessageMemory.MaxSmallRental || !memory.TryRent(receipt.Length, out var copy))
        {
            return default;
        }

        receipt.CopyTo(copy);
        return copy;
    }
}

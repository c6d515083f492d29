using System.Diagnostics.CodeAnalysis;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Reads a reply's messages straight into an inbox. One instance serves one reply after another.</summary>
[SuppressMessage("Design", "CA1001", Justification = "It is pooled for the life of its queue, and the hash has a finalizer.")]
internal sealed class ReceiveReplyReader(int bufferSize = JsonStream.DefaultBufferSize) : JsonStream(bufferSize), IReplyReader
{
    private const int MaxDepth = 64;
    private const int MaxShortText = 1024;

    // The member that is open at each depth.
    private readonly ReceiveMember[] _path = new ReceiveMember[MaxDepth + 2];
    private readonly IncrementalHash _md5 = IncrementalHash.CreateHash(HashAlgorithmName.MD5);
    private readonly byte[] _expectedMd5 = new byte[MD5.HashSizeInBytes];
    private ReceiveMember _lastNamed;
    private bool _isInText;
    private int _spaceNeeded;
    private Header _header;

    public Inbox Inbox { get; set; } = null!;

    private MessageDraft Draft => Inbox.Draft;

    ValueTask IReplyReader.ReadAsync(Stream body, long? length, CancellationToken cancellationToken)
    {
        _path[0] = ReceiveMember.Reply;
        _isInText = false;
        return ReadAsync(body, length, cancellationToken);
    }

    public bool TryUndo()
    {
        Inbox.Discard();
        return Inbox.HandedOver == 0;
    }

    protected override bool OnToken(ref Utf8JsonReader reader)
    {
        var depth = reader.CurrentDepth;
        var member = _path[depth];
        switch (reader.TokenType)
        {
            case JsonTokenType.PropertyName:
                _path[depth] = _lastNamed = ReceiveMembers.Identify(_path[depth - 1], ref reader);
                AddIfAttributeName(ref reader);
                break;
            case JsonTokenType.StartArray:
                _path[depth + 1] = member == ReceiveMember.Messages ? ReceiveMember.Message : ReceiveMember.Unknown;
                break;
            case JsonTokenType.StartObject when member == ReceiveMember.Message:
                return TryStartMessage();
            case JsonTokenType.EndObject when member == ReceiveMember.Message:
                FinishMessage();
                break;
            case JsonTokenType.String or JsonTokenType.Number when IsText(member):
                AppendText(member, ref reader);
                FinishText(member);
                break;
        }

        return true;
    }

    protected override void OnPiece(ref Utf8JsonReader reader)
    {
        if (IsText(_lastNamed))
        {
            AppendText(_lastNamed, ref reader);
        }
    }

    protected override Task ResumeAsync(CancellationToken cancellationToken) => Inbox.MakeRoomAsync(_spaceNeeded, cancellationToken);

    private static bool IsText(ReceiveMember member) => member
        is ReceiveMember.Id or ReceiveMember.Receipt or ReceiveMember.Body or ReceiveMember.BodyMd5
        or ReceiveMember.Sent or ReceiveMember.ReceiveCount or ReceiveMember.Group or ReceiveMember.AwsTraceHeader
        or ReceiveMember.AttributeType or ReceiveMember.AttributeValue;

    private static MessageField? KeptAs(ReceiveMember member) => member switch
    {
        ReceiveMember.Body => MessageField.Body,
        ReceiveMember.Receipt => MessageField.Receipt,
        ReceiveMember.AwsTraceHeader => MessageField.AwsTraceHeader,
        ReceiveMember.Attribute => MessageField.AttributeName,
        ReceiveMember.AttributeType => MessageField.AttributeType,
        ReceiveMember.AttributeValue => MessageField.AttributeValue,
        _ => null,
    };

    // No message takes more memory than its JSON. So one rental serves a whole small reply, and a message never waits halfway.
    private bool TryStartMessage()
    {
        _header = new Header();
        _spaceNeeded = (int)Math.Clamp(Remaining ?? long.MaxValue, 1, QueueMessage.MaxSize);
        return Draft.TryReserve(_spaceNeeded);
    }

    private void AddIfAttributeName(ref Utf8JsonReader reader)
    {
        if (_lastNamed == ReceiveMember.Attribute)
        {
            AppendText(ReceiveMember.Attribute, ref reader);
            _isInText = false;
        }
    }

    private void AppendText(ReceiveMember member, ref Utf8JsonReader reader)
    {
        if (Draft.Free.Length < (_isInText ? 0 : MessageFields.HeadLength) + reader.ValueSpan.Length)
        {
            throw SqsProtocol.TooLarge();
        }

        if (!_isInText)
        {
            Draft.StartField(KeptAs(member) ?? default);
            _isInText = true;
        }

        if (reader.TokenType == JsonTokenType.Number)
        {
            reader.ValueSpan.CopyTo(Draft.Free);
            Draft.Advance(reader.ValueSpan.Length);
            return;
        }

        Draft.Advance(reader.CopyString(Draft.Free));
    }

    /// <summary>Moves a text that is not kept as a field into the header.</summary>
    private void FinishText(ReceiveMember member)
    {
        _isInText = false;
        if (KeptAs(member) is not null)
        {
            return;
        }

        var text = Draft.RemoveField();
        if (text.Length > MaxShortText)
        {
            throw SqsProtocol.TooLarge();
        }

        switch (member)
        {
            case ReceiveMember.Id:
                _header.Id = Encoding.UTF8.GetString(text);
                break;
            case ReceiveMember.Group:
                _header.Group = Encoding.UTF8.GetString(text);
                break;
            case ReceiveMember.Sent:
                _header.Sent = SqsProtocol.ReadSent(text);
                break;
            case ReceiveMember.ReceiveCount:
                _header.ReceiveCount = SqsProtocol.ReadReceiveCount(text);
                break;
            case ReceiveMember.BodyMd5:
                _header.HasMd5 = Convert.FromHexString(text, _expectedMd5, out _, out var written) == default && written == _expectedMd5.Length;
                break;
        }
    }

    private void FinishMessage()
    {
        if (string.IsNullOrEmpty(_header.Id) || Draft.Fields.Find(MessageField.Receipt).IsEmpty)
        {
            throw SqsProtocol.Incomplete();
        }

        Span<byte> actualMd5 = stackalloc byte[MD5.HashSizeInBytes];
        _md5.AppendData(Draft.Fields.Find(MessageField.Body).Span);
        _md5.GetHashAndReset(actualMd5);
        if (!_header.HasMd5 || !actualMd5.SequenceEqual(_expectedMd5))
        {
            throw new InvalidDataException($"The body of message {_header.Id} does not match its MD5. It was damaged on the way.");
        }

        Inbox.Add(Draft.Finish(_header.Id, _header.Sent, _header.ReceiveCount, _header.Group));
    }

    private record struct Header(string? Id, string? Group, DateTimeOffset Sent, bool HasMd5, int ReceiveCount)
    {
        public Header()
            : this(null, null, default, false, ReceiveCount: 1)
        {
        }
    }
}

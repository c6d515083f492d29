using System.Text.Json;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Reads which entries of a batch succeeded and which failed. One instance serves one reply after another.</summary>
internal sealed class BatchReplyReader(int bufferSize = JsonStream.DefaultBufferSize) : JsonStream(bufferSize), IReplyReader
{
    private const int ListDepth = 1;
    private const int EntryDepth = 2;
    private const int FieldDepth = 3;

    private Member _list;
    private Member _field;
    private Result _result;

    private enum Member
    {
        Unknown,
        Successful,
        Failed,
        Id,
        Code,
        Message,
        SenderFault,
    }

    public IReadOnlyList<BatchEntry> Batch { get; set; } = [];

    ValueTask IReplyReader.ReadAsync(Stream body, long? length, CancellationToken cancellationToken) =>
        ReadAsync(body, length, cancellationToken);

    public bool TryUndo()
    {
        for (var i = 0; i < Batch.Count; i++)
        {
            Batch[i].Status = EntryStatus.Unconfirmed;
            Batch[i].Error = null;
        }

        return true;
    }

    protected override bool OnToken(ref Utf8JsonReader reader)
    {
        switch (reader.CurrentDepth, reader.TokenType)
        {
            case (ListDepth, JsonTokenType.PropertyName):
                _list = Identify(ref reader);
                break;
            case (EntryDepth, JsonTokenType.StartObject):
                _result = default;
                break;
            case (FieldDepth, JsonTokenType.PropertyName):
                _field = Identify(ref reader);
                break;
            case (FieldDepth, JsonTokenType.String):
                ReadText(ref reader);
                break;
            case (FieldDepth, JsonTokenType.True) when _field == Member.SenderFault:
                _result.IsSenderFault = true;
                break;
            case (EntryDepth, JsonTokenType.EndObject):
                Record();
                break;
        }

        return true;
    }

    // Only a message can be so long, and its end is enough.
    protected override void OnPiece(ref Utf8JsonReader reader)
    {
        if (_field != Member.Message)
        {
            _field = Member.Unknown;
        }
    }

    private static Member Identify(ref Utf8JsonReader name) => true switch
    {
        _ when name.ValueTextEquals("Id"u8) => Member.Id,
        _ when name.ValueTextEquals("Successful"u8) => Member.Successful,
        _ when name.ValueTextEquals("Failed"u8) => Member.Failed,
        _ when name.ValueTextEquals("Code"u8) => Member.Code,
        _ when name.ValueTextEquals("Message"u8) => Member.Message,
        _ when name.ValueTextEquals("SenderFault"u8) => Member.SenderFault,
        _ => Member.Unknown,
    };

    private void ReadText(ref Utf8JsonReader reader)
    {
        switch (_field)
        {
            case Member.Id:
                _result.Entry = FindEntry(ref reader);
                break;
            case Member.Code:
                _result.Code = reader.GetString();
                break;
            case Member.Message:
                _result.Message = reader.GetString();
                break;
        }
    }

    private BatchEntry? FindEntry(ref Utf8JsonReader id)
    {
        for (var i = 0; i < Batch.Count; i++)
        {
            if (id.ValueTextEquals(SqsProtocol.EntryIds[i]))
            {
                return Batch[i];
            }
        }

        return null;
    }

    // An entry that both lists name has failed, whichever list comes first.
    private void Record()
    {
        if (_result.Entry is not { } entry)
        {
            return;
        }

        if (_list == Member.Failed)
        {
            SqsProtocol.RecordFailure(entry, _result.IsSenderFault, _result.Code, _result.Message);
        }
        else if (_list == Member.Successful && entry.Error is null)
        {
            entry.Status = EntryStatus.Done;
        }
    }

    private record struct Result(BatchEntry? Entry, bool IsSenderFault, string? Code, string? Message);
}

using System.Buffers;
using System.Text.Json;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>
/// Reads a bulk reply as it arrives, and stops at <c>"errors": false</c> wherever that stands. Only a failed item allocates.
/// </summary>
internal sealed class BulkReply
{
    private const int MaxErrorLength = 300;
    private const short Created = 201;
    private const short Conflict = 409;

    // { "errors": …, "items": [ { "create": { "status": …, "error": { "type": …, "reason": … } } } ] }
    private const int RootFieldDepth = 1;
    private const int ItemDepth = 2;
    private const int ItemFieldDepth = 4;
    private const int ErrorFieldDepth = 5;

    private readonly Dictionary<int, string> _errors = [];
    private Memory<BulkItem> _items;
    private JsonReaderState _state;
    private Field _field;
    private bool _isInItems;
    private int _index;
    private int _statusCount;

    private enum Field
    {
        Other,
        Errors,
        Items,
        Status,
        ErrorText,
    }

    /// <summary>Null until the flag has been read.</summary>
    public bool? HasErrors { get; private set; }

    /// <summary>Whether every item now has its status.</summary>
    public bool IsComplete => HasErrors switch
    {
        false => true,
        true => _index + 1 == _items.Length && _statusCount == _items.Length,
        null => false,
    };

    /// <summary>The type and reason that the cluster gave for a failed item.</summary>
    public string ErrorOf(int index) => _errors.GetValueOrDefault(index, "The cluster gave no reason.");

    public void Start(Memory<BulkItem> items)
    {
        _items = items;
        _state = default;
        _field = Field.Other;
        _isInItems = false;
        _index = -1;
        _statusCount = 0;
        HasErrors = null;
        _errors.Clear();
        SetAllStatuses(0);
    }

    /// <summary>Returns the bytes that it has used. The rest must be given again, with more.</summary>
    /// <exception cref="JsonException">It is not JSON.</exception>
    public long Read(in ReadOnlySequence<byte> bytes, bool isFinal)
    {
        var reader = new Utf8JsonReader(bytes, isFinal, _state);
        while (HasErrors != false && reader.Read())
        {
            if (reader.TokenType == JsonTokenType.PropertyName)
            {
                _field = Identify(ref reader);
            }
            else
            {
                ReadValue(ref reader);
                _field = Field.Other;
            }
        }

        _state = reader.CurrentState;
        return reader.BytesConsumed;
    }

    private Field Identify(ref Utf8JsonReader reader) => reader.CurrentDepth switch
    {
        RootFieldDepth when reader.ValueTextEquals("errors"u8) => Field.Errors,
        RootFieldDepth when reader.ValueTextEquals("items"u8) => Field.Items,
        ItemFieldDepth when _isInItems && reader.ValueTextEquals("status"u8) => Field.Status,
        ItemFieldDepth when _isInItems && reader.ValueTextEquals("error"u8) => Field.ErrorText,
        ErrorFieldDepth when _isInItems && (reader.ValueTextEquals("type"u8) || reader.ValueTextEquals("reason"u8)) => Field.ErrorText,
        _ => Field.Other,
    };

    private void ReadValue(ref Utf8JsonReader reader)
    {
        if (reader.CurrentDepth == RootFieldDepth)
        {
            _isInItems = _field == Field.Items;
        }

        if (_isInItems && reader.CurrentDepth == ItemDepth && reader.TokenType == JsonTokenType.StartObject)
        {
            _index++;
        }

        var isKnownItem = _index >= 0 && _index < _items.Length;
        switch (_field, reader.TokenType)
        {
            case (Field.Errors, JsonTokenType.True):
                HasErrors = true;
                break;
            case (Field.Errors, JsonTokenType.False):
                HasErrors = false;
                SetAllStatuses(Created);
                break;
            case (Field.Status, JsonTokenType.Number) when isKnownItem && reader.TryGetInt16(out var status):
                _items.Span[_index].Status = status;
                _statusCount++;
                break;
            case (Field.ErrorText, JsonTokenType.String) when isKnownItem && _items.Span[_index].Status != Conflict:
                AppendError(reader.GetString()!);
                break;
        }
    }

    private void AppendError(string text)
    {
        var error = _errors.TryGetValue(_index, out var earlier) ? $"{earlier}: {text}" : text;
        _errors[_index] = error[..Math.Min(error.Length, MaxErrorLength)];
    }

    private void SetAllStatuses(short status)
    {
        foreach (ref var item in _items.Span)
        {
            item.Status = status;
        }
    }
}

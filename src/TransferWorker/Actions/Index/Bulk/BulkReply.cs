using System.Buffers;
using System.Text.Json;

namespace TransferWorker.Actions.Index.Bulk;

/// <summary>Reads a bulk reply as it arrives, and stops at <c>"errors": false</c> wherever that stands. Only a failed item allocates.</summary>
internal sealed class BulkReply
{
    private const int LongestError = 300;

    private readonly Dictionary<int, string> _errors = [];
    private Memory<BulkItem> _items;
    private JsonReaderState _state;
    private Field _field;
    private bool _isInItems;
    private int _index;
    private int _statuses;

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
    public bool AccountsForAll => HasErrors == false || (HasErrors == true && _index + 1 == _items.Length && _statuses == _items.Length);

    /// <summary>The type and reason that the cluster gave for a failed item.</summary>
    public string ErrorOf(int index) => _errors.GetValueOrDefault(index, "The cluster gave no reason.");

    public void Start(Memory<BulkItem> items)
    {
        (_items, _state, _field, _isInItems, _index, _statuses, HasErrors) = (items, default, Field.Other, false, -1, 0, null);
        _errors.Clear();
        SetAll(0);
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

    // { "errors": …, "items": [ { "create": { "status": …, "error": { "type": …, "reason": … } } } ] }
    private Field Identify(ref Utf8JsonReader reader) => reader.CurrentDepth switch
    {
        1 => reader.ValueTextEquals("errors"u8) ? Field.Errors : reader.ValueTextEquals("items"u8) ? Field.Items : Field.Other,
        4 when _isInItems => reader.ValueTextEquals("status"u8) ? Field.Status : reader.ValueTextEquals("error"u8) ? Field.ErrorText : Field.Other,
        5 when _isInItems => reader.ValueTextEquals("type"u8) || reader.ValueTextEquals("reason"u8) ? Field.ErrorText : Field.Other,
        _ => Field.Other,
    };

    private void ReadValue(ref Utf8JsonReader reader)
    {
        _isInItems = reader.CurrentDepth == 1 ? _field == Field.Items : _isInItems;
        _index += _isInItems && reader is { CurrentDepth: 2, TokenType: JsonTokenType.StartObject } ? 1 : 0;
        var isKnownItem = (uint)_index < _items.Length;
        switch (_field, reader.TokenType)
        {
            case (Field.Errors, JsonTokenType.True):
                HasErrors = true;
                break;
            case (Field.Errors, JsonTokenType.False):
                HasErrors = false;
                SetAll(201);
                break;
            case (Field.Status, JsonTokenType.Number) when isKnownItem && reader.TryGetInt16(out var status):
                _items.Span[_index].Status = status;
                _statuses++;
                break;
            case (Field.ErrorText, JsonTokenType.String) when isKnownItem && _items.Span[_index].Status != 409:
                var error = _errors.TryGetValue(_index, out var start) ? $"{start}: {reader.GetString()}" : reader.GetString()!;
                _errors[_index] = error[..Math.Min(error.Length, LongestError)];
                break;
        }
    }

    private void SetAll(short status)
    {
        foreach (ref var item in _items.Span)
        {
            item.Status = status;
        }
    }
}

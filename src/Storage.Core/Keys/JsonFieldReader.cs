using System.Numerics;
using System.Text;
using System.Text.Json;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Finds all of a template's fields in one pass, and stops once each has been found by its exact name.</summary>
/// <remarks>Sets of fields are bit masks: bit <c>i</c> stands for <c>paths[i]</c>.</remarks>
internal ref struct JsonFieldReader
{
    public const int MaxDepth = 64;
    public const int MaxFields = 32;
    public const int MaxSteps = 16;

    private readonly ReadOnlySpan<byte> _json;
    private readonly FieldStep[][] _paths;
    private readonly Span<JsonField> _found;

    // A rank has a bit for each step that matched only in another letter case, the first step highest. Lowest wins.
    private readonly Span<int> _currentRanks;
    private readonly Span<int> _foundRanks;
    private Utf8JsonReader _reader;

    // The fields that have not yet been found by their exact name.
    private uint _unsettled;

    private JsonFieldReader(ReadOnlySpan<byte> json, bool isPartial, FieldStep[][] paths, Span<JsonField> found, Span<int> ranks)
    {
        _json = json;
        _paths = paths;
        _found = found;
        _currentRanks = ranks[..paths.Length];
        _foundRanks = ranks[paths.Length..];
        var state = new JsonReaderState(new JsonReaderOptions { MaxDepth = MaxDepth });
        _reader = new Utf8JsonReader(json, isFinalBlock: !isPartial, state);
        _unsettled = uint.MaxValue >> (MaxFields - paths.Length);
    }

    public static bool TryRead(ReadOnlySpan<byte> json, bool isPartial, FieldStep[][] paths, Span<JsonField> found)
    {
        var fields = new JsonFieldReader(json, isPartial, paths, found, stackalloc int[2 * paths.Length]);
        try
        {
            return fields._reader.Read() && fields.ReadDocument();
        }
        catch (JsonException)
        {
            return false;
        }
    }

    private static uint WithoutLowestBit(uint fields) => fields & (fields - 1);

    private bool ReadDocument()
    {
        ReadValue(_unsettled, depth: 0);

        // Reading on makes the reader refuse text after the document.
        return _unsettled == 0 || !_reader.IsFinalBlock || !_reader.Read();
    }

    /// <summary>Reads the value the reader stands on. Returns false when there is no need, or no way, to go on.</summary>
    private bool ReadValue(uint candidates, int depth)
    {
        for (var rest = candidates; rest != 0; rest = WithoutLowestBit(rest))
        {
            var field = BitOperations.TrailingZeroCount(rest);
            if (_paths[field].Length == depth)
            {
                Record(field);
                candidates &= ~(1u << field);
            }
        }

        if (_unsettled == 0)
        {
            return false;
        }

        if (candidates != 0 && _reader.TokenType == JsonTokenType.String)
        {
            MarkAsIndirect(candidates);
        }

        return _reader.TokenType switch
        {
            JsonTokenType.StartObject when candidates != 0 => ReadObject(candidates, depth),
            JsonTokenType.StartArray when candidates != 0 => ReadArray(candidates, depth),
            JsonTokenType.StartObject or JsonTokenType.StartArray => _reader.TrySkip(),
            _ => true,
        };
    }

    private bool ReadObject(uint candidates, int depth)
    {
        while (_reader.Read())
        {
            if (_reader.TokenType == JsonTokenType.EndObject)
            {
                return true;
            }

            var matching = MatchAndRank(candidates & _unsettled, depth);
            if (!_reader.Read() || !ReadValue(matching, depth + 1))
            {
                break;
            }
        }

        return false;
    }

    private bool ReadArray(uint candidates, int depth)
    {
        for (var index = 0; _reader.Read(); index++)
        {
            if (_reader.TokenType == JsonTokenType.EndArray)
            {
                return true;
            }

            var matching = 0u;
            for (var rest = candidates & _unsettled; rest != 0; rest = WithoutLowestBit(rest))
            {
                var field = BitOperations.TrailingZeroCount(rest);
                if (_paths[field][depth].Index == index)
                {
                    matching |= 1u << field;
                }
            }

            if (!ReadValue(matching, depth + 1))
            {
                break;
            }
        }

        return false;
    }

    /// <summary>Returns the candidates that match the property the reader stands on, and updates their ranks.</summary>
    private uint MatchAndRank(uint candidates, int depth)
    {
        var matching = 0u;
        var rankBit = 1 << (MaxSteps - depth);
        var earlierSteps = -(rankBit << 1);
        for (var rest = candidates; rest != 0; rest = WithoutLowestBit(rest))
        {
            var field = BitOperations.TrailingZeroCount(rest);
            if (NameMatches(_paths[field][depth], out var exactly))
            {
                matching |= 1u << field;
                _currentRanks[field] = (_currentRanks[field] & earlierSteps) | (exactly ? 0 : rankBit);
            }
            else if (_paths[field].Length > depth + 1 && NameMayHaveDot())
            {
                MarkAsIndirect(1u << field);
            }
        }

        return matching;
    }

    private readonly bool NameMayHaveDot() => _reader.ValueIsEscaped || _reader.ValueSpan.Contains((byte)'.');

    private readonly void MarkAsIndirect(uint fields)
    {
        for (var rest = fields; rest != 0; rest = WithoutLowestBit(rest))
        {
            var field = BitOperations.TrailingZeroCount(rest);
            if (_found[field].Type == JsonTokenType.None)
            {
                _found[field] = new JsonField { MayBeIndirect = true };
            }
        }
    }

    private bool NameMatches(FieldStep step, out bool exactly)
    {
        exactly = false;
        if (step.Name is null)
        {
            return false;
        }

        if (_reader.ValueIsEscaped || !step.IsAscii)
        {
            return DecodedNameMatches(step.Name, out exactly);
        }

        var name = _reader.ValueSpan;
        if (name.Length != step.Utf8Name.Length)
        {
            return false;
        }

        exactly = name.SequenceEqual(step.Utf8Name);
        return exactly || Ascii.EqualsIgnoreCase(name, step.Utf8Name);
    }

    private bool DecodedNameMatches(string wanted, out bool exactly)
    {
        var name = new TextBuilder(stackalloc char[128]);
        var isValid = new JsonField(ref _reader).TryAppendTo(ref name, _json);
        var matches = isValid && MemoryExtensions.Equals(name.Text, wanted, StringComparison.OrdinalIgnoreCase);
        exactly = matches && name.Text.SequenceEqual(wanted);
        name.Dispose();
        return matches;
    }

    private void Record(int field)
    {
        if (_found[field].Type == JsonTokenType.None || _currentRanks[field] < _foundRanks[field])
        {
            _found[field] = new JsonField(ref _reader);
            _foundRanks[field] = _currentRanks[field];
            if (_currentRanks[field] == 0)
            {
                _unsettled &= ~(1u << field);
            }
        }
    }
}

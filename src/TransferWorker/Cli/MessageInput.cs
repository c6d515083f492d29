using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using TransferWorker.Configuration;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Cli;

/// <summary>Splits JSON, a JSON array or JSON Lines into messages, each exactly as it was written. It holds one at a time.</summary>
internal sealed class MessageInput(TextReader reader, string name)
{
    private readonly StringBuilder _text = new();
    private int _line = 1;
    private int _next;

    /// <exception cref="UsageException">The input is malformed from some line on.</exception>
    public IEnumerable<string> Read()
    {
        for (Advance(); SkipSpace() >= 0;)
        {
            _text.Clear();
            if (_next != '[')
            {
                yield return ReadMessage(depth: 0);
                continue;
            }

            Advance();
            if (SkipSpace() == '"')
            {
                // An extended-client pointer is one message, though it is an array.
                _text.Append('[');
                yield return ReadMessage(depth: 1);
                continue;
            }

            while (SkipSpace() != ']')
            {
                _text.Clear();
                yield return ReadMessage(depth: 0);
                if (SkipSpace() == ',')
                {
                    Advance();
                }
                else if (_next != ']')
                {
                    throw Malformed(_line, "The array needs a ',' or a ']' here.");
                }
            }

            Advance();
        }
    }

    private string ReadMessage(int depth)
    {
        var line = _line;
        if (depth == 0 && _next is not ('{' or '['))
        {
            throw Malformed(line, "A message must be a JSON object.");
        }

        var (inString, isEscaped) = (false, false);
        do
        {
            if (_next < 0 || _text.Length > QueueMessage.MaxBytes)
            {
                throw Malformed(line, _next < 0 ? "The message that starts here never ends." : "The message that starts here is over 1 MiB, or lacks its closing brace.");
            }

            var character = (char)_next;
            _text.Append(character);
            depth += inString ? 0 : character is '{' or '[' ? 1 : character is '}' or ']' ? -1 : 0;
            (inString, isEscaped) = (inString ^ (character == '"' && !isEscaped), inString && !isEscaped && character == '\\');
            Advance();
        }
        while (depth > 0);

        return Validated(_text.ToString(), line);
    }

    private string Validated(string message, int line)
    {
        var utf8 = Encoding.UTF8.GetBytes(message);
        try
        {
            using var json = JsonDocument.Parse(utf8, new JsonDocumentOptions { MaxDepth = JsonFieldReader.MaxDepth });
            var root = json.RootElement;
            var isPointer = root.ValueKind == JsonValueKind.Array && root.GetArrayLength() == 2 && Envelopes.IsPointerTag(Encoding.UTF8.GetBytes(root[0].GetRawText().Trim('"')));
            return root.ValueKind != JsonValueKind.Object && !isPointer ? throw Malformed(line, "A message must be a JSON object.")
                : utf8.Length > QueueMessage.MaxBytes ? throw Malformed(line, "The message is over SQS's limit of 1 MiB. Store it, and send its URL.")
                : message;
        }
        catch (JsonException error)
        {
            throw Malformed(line + (int)(error.LineNumber ?? 0), $"It is not valid JSON, or is nested more than {JsonFieldReader.MaxDepth} levels deep.");
        }
    }

    // Files that were joined keep their byte order marks, and DOS tools end a file with Ctrl-Z.
    private int SkipSpace()
    {
        while (_next is '\uFEFF' or '\x1A' || (_next >= 0 && char.IsWhiteSpace((char)_next)))
        {
            Advance();
        }

        return _next;
    }

    private void Advance()
    {
        _line += _next == '\n' ? 1 : 0;
        try
        {
            _next = reader.Read();
        }
        catch (DecoderFallbackException)
        {
            throw new UsageException($"{name}: {TextFiles.NotUnicode}");
        }
    }

    private UsageException Malformed(int line, string problem) => new($"{name}, line {line}: {problem}");
}

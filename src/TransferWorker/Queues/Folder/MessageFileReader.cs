using System.Buffers;
using System.Text.Json;
using Microsoft.Win32.SafeHandles;
using TransferWorker.Model;

namespace TransferWorker.Queues.Folder;

/// <summary>Reads a message's file into a draft.</summary>
internal static class MessageFileReader
{
    private const int MaxFileSize = 8 * QueueMessage.MaxBytes;
    private const int UsualHeaderLength = 16 * 1024;

    /// <summary>Null if the memory has no room now. <paramref name="size"/> is the room that it takes.</summary>
    /// <exception cref="InvalidDataException">The file is not a message.</exception>
    public static MessageFileHeader? TryRead(string path, string receipt, MessageDraft draft, out int size)
    {
        var length = GetLength(path);
        using var file = File.OpenHandle(path);
        var header = ReadHeader(file, length, out var bodyStart);
        var attributes = header.Attributes ?? [];
        var bodyLength = length - bodyStart;
        size = MessageFields.HeadLength + bodyLength + MessageFields.SizeOf(receipt) + MessageFields.SizeOf(attributes);
        if (size > draft.MaxSize)
        {
            throw new InvalidDataException("It is too large for a message, which may have 1 MiB.");
        }

        if (!draft.TryReserve(size))
        {
            return null;
        }

        draft.StartField(MessageField.Body);
        ReadExactly(file, draft.Free[..bodyLength], bodyStart);
        draft.Advance(bodyLength);
        draft.Add(MessageField.Receipt, receipt);
        draft.Add(attributes);
        return header;
    }

    private static int GetLength(string path)
    {
        var file = new FileInfo(path);
        if (file.Exists && file.Attributes.HasFlag(FileAttributes.ReparsePoint))
        {
            file = file.ResolveLinkTarget(returnFinalTarget: true) as FileInfo ?? file;
        }

        // A pipe or a device has no length, and opening one could block for ever.
        if (!file.Exists || file.Length is 0 or > MaxFileSize)
        {
            throw new InvalidDataException("It is empty, too large, or not a regular file.");
        }

        return (int)file.Length;
    }

    private static MessageFileHeader ReadHeader(SafeFileHandle file, int fileLength, out int bodyStart)
    {
        for (var length = Math.Min(UsualHeaderLength, fileLength); ; length = Math.Min(4 * length, fileLength))
        {
            using var buffer = MemoryPool<byte>.Shared.Rent(length);
            var start = buffer.Memory.Span[..length];
            ReadExactly(file, start, 0);
            bodyStart = start.IndexOf((byte)'\n') + 1;

            // A file that has no line feed is refused for its empty header.
            if (bodyStart > 0 || length == fileLength)
            {
                return ParseHeader(start[..bodyStart]);
            }
        }
    }

    private static MessageFileHeader ParseHeader(ReadOnlySpan<byte> line)
    {
        try
        {
            var header = JsonSerializer.Deserialize(line, QueueJson.Default.MessageFileHeader);
            if (header is null || header.Version != MessageFile.Version)
            {
                throw new InvalidDataException($"It is not in format {MessageFile.Version}.");
            }

            // The serializer does not check a list's items for null.
            return header.Attributes?.Contains(null) == true ? throw new JsonException() : header;
        }
        catch (JsonException)
        {
            throw new InvalidDataException("Its first line is not a message's header.");
        }
    }

    private static void ReadExactly(SafeFileHandle file, Span<byte> destination, long offset)
    {
        while (!destination.IsEmpty)
        {
            var read = RandomAccess.Read(file, destination, offset);
            if (read == 0)
            {
                throw new EndOfStreamException("The file became shorter while it was read.");
            }

            destination = destination[read..];
            offset += read;
        }
    }
}

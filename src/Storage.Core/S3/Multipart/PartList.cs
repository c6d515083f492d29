using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Security;
using System.Security.Cryptography;
using System.Text;
using Storage.Core.S3.Http;

namespace Storage.Core.S3.Multipart;

/// <summary>The parts a store has confirmed, which may arrive in any order, and what follows from them.</summary>
internal sealed class PartList
{
    private readonly Lock _lock = new();
    private readonly SortedList<int, UploadedPart> _parts = [];

    public long TotalLength { get; private set; }

    public uint TotalCrc32 => _parts.Values.Aggregate(0u, (crc, part) => Crc32Math.Concatenate(crc, part.Crc32, part.Length));

    public void Add(UploadedPart part, IProgress<long>? progress)
    {
        lock (_lock)
        {
            // A part that is sent again replaces the earlier one.
            var replacedLength = _parts.GetValueOrDefault(part.Number).Length;
            TotalLength += part.Length - replacedLength;
            _parts[part.Number] = part;
            progress?.Report(TotalLength);
        }
    }

    public ReadOnlyMemory<byte> ToXml(bool withCrc32)
    {
        if (_parts.Count == 0 || _parts.Keys[0] != 1 || _parts.Keys[^1] != _parts.Count)
        {
            throw new InvalidOperationException("Parts must be numbered from 1 without a gap.");
        }

        var xml = new ArrayBufferWriter<byte>(128 + (_parts.Count * 144));
        xml.Write("<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">"u8);
        foreach (var (number, part) in _parts)
        {
            var checksum = withCrc32 ? $"<ChecksumCRC32>{BodyHasher.FormatCrc32(part.Crc32)}</ChecksumCRC32>" : "";
            var etag = SecurityElement.Escape(part.ETag);
            Encoding.UTF8.GetBytes($"<Part><PartNumber>{number}</PartNumber><ETag>{etag}</ETag>{checksum}</Part>", xml);
        }

        xml.Write("</CompleteMultipartUpload>"u8);
        return xml.WrittenMemory;
    }

    /// <summary>Whether an entity tag is the one S3 gives an object made of exactly these parts.</summary>
    [SuppressMessage("Security", "CA5351", Justification = "S3 defines the tag as an MD5 of the parts' tags.")]
    public bool MatchesETag(string? etag)
    {
        var hex = string.Concat(_parts.Values.Select(part => part.ETag.Trim('"')));
        if (hex.Length % 2 != 0 || !hex.All(char.IsAsciiHexDigit))
        {
            return false;
        }

        var hash = Convert.ToHexStringLower(MD5.HashData(Convert.FromHexString(hex)));
        return etag?.Trim('"') == $"{hash}-{_parts.Count}";
    }
}

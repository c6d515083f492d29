using System.Buffers;

namespace TransferWorker.Images;

/// <summary>Finds the harmless things in a JPEG's headers that libjpeg warns of, and patches them to what it assumes.</summary>
/// <remarks>libvips fails on every warning or on none, and reports only the first. Without these, any warning means damage.</remarks>
internal ref struct JpegOddities(ReadOnlySequence<byte> file)
{
    private const int MaxPatches = 256;
    private const byte App0 = 0xE0;
    private const byte App14 = 0xEE;
    private const int JfifVersionOffset = 5;
    private const int AdobeTransformOffset = 11;

    private SequenceReader<byte> _reader = new(file);
    private List<Patch>? _patches;
    private long _adobeTransformAt;
    private byte _adobeTransform;
    private byte _components;
    private int _scannedComponents;
    private bool _isSequential;

    public Patch[] FindPatches()
    {
        var segmentEnd = 0L;
        while (JpegStructure.TryReadMarker(ref _reader, out var marker))
        {
            // 0 is no marker, but a byte of data.
            if (marker == 0)
            {
                continue;
            }

            // Stray bytes become padding. After the first scan they could be a whole scan whose marker was lost.
            var strayLength = _reader.Consumed - 2 - segmentEnd;
            if (strayLength > 0 && _scannedComponents == 0)
            {
                Add(new Patch(segmentEnd, strayLength, JpegStructure.MarkerPrefix));
            }

            if (JpegStructure.HasSegment(marker) && !TryVisitSegment(marker))
            {
                break;
            }

            segmentEnd = _reader.Consumed;
        }

        PatchAdobeTransform();
        return _patches?.ToArray() ?? [];
    }

    /// <summary>False once there is nothing more to find.</summary>
    private bool TryVisitSegment(byte marker)
    {
        if (!_reader.TryReadBigEndian(out short lengthField))
        {
            return false;
        }

        var length = (ushort)lengthField - sizeof(ushort);
        if (length < 0 || length > _reader.Remaining)
        {
            return false;
        }

        if (marker == JpegStructure.StartOfScan && !TryVisitScan(length))
        {
            return false;
        }

        if (JpegStructure.IsStartOfFrame(marker))
        {
            _isSequential = marker is 0xC0 or 0xC1 or 0xC9;
            _reader.TryPeek(JpegStructure.ComponentCountOffset, out _components);
        }
        else if (marker == App0 && length > JfifVersionOffset && _reader.IsNext("JFIF\0"u8))
        {
            Expect(JfifVersionOffset, 1);
        }
        else if (marker == App14 && length > AdobeTransformOffset && _reader.IsNext("Adobe"u8))
        {
            _adobeTransformAt = _reader.Consumed + AdobeTransformOffset;
            _reader.TryPeek(AdobeTransformOffset, out _adobeTransform);
        }

        _reader.Advance(length);
        return true;
    }

    /// <summary>False unless another sequential scan must follow.</summary>
    private bool TryVisitScan(int length)
    {
        // The number of components, two bytes for each, and three that only a progressive scan has a use for.
        if (!_isSequential || !_reader.TryPeek(out var components) || components == 0 || length != 4 + (2 * components))
        {
            return false;
        }

        Expect(length - 3, 0);
        Expect(length - 2, 63);
        Expect(length - 1, 0);
        _scannedComponents += components;
        return _scannedComponents < _components;
    }

    // 0 means no transform. Any other is taken for YCbCr with three components, and for YCCK with four.
    private void PatchAdobeTransform()
    {
        var assumed = (byte)(_components == 4 ? 2 : 1);
        if (_adobeTransform != 0 && _adobeTransform != assumed)
        {
            Add(new Patch(_adobeTransformAt, Length: 1, assumed));
        }
    }

    private void Expect(int offset, byte value)
    {
        if (_reader.TryPeek(offset, out var actual) && actual != value)
        {
            Add(new Patch(_reader.Consumed + offset, Length: 1, value));
        }
    }

    private void Add(Patch patch)
    {
        _patches ??= [];
        if (_patches.Count < MaxPatches)
        {
            _patches.Add(patch);
        }
    }
}

namespace TransferWorker.Model;

/// <summary>The unused parts of a buffer, in order. Neighbours are merged, so there is at most one more than the parts in use.</summary>
internal sealed class FreeRanges(int capacity)
{
    private readonly List<(int Start, int End)> _ranges = [(0, capacity)];

    /// <summary>Takes the lowest place that fits, unless it would end above <paramref name="ceiling"/>.</summary>
    public int? TakeLowest(int length, int ceiling)
    {
        for (var i = 0; i < _ranges.Count && _ranges[i].Start + length <= ceiling; i++)
        {
            var (start, end) = _ranges[i];
            if (end - start >= length)
            {
                Replace(i, start + length, end);
                return start;
            }
        }

        return null;
    }

    /// <summary>Takes the lowest place that fits, and starts at <paramref name="floor"/> or above.</summary>
    public int? TakeAbove(int length, int floor)
    {
        for (var i = 0; i < _ranges.Count; i++)
        {
            var (start, end) = _ranges[i];
            var place = Math.Max(start, floor);
            if (end - place < length)
            {
                continue;
            }

            Replace(i, place + length, end);
            if (place > start)
            {
                _ranges.Insert(i, (start, place));
            }

            return place;
        }

        return null;
    }

    public void Add(int start, int length)
    {
        var end = start + length;
        var found = _ranges.BinarySearch((start, end));
        var next = found < 0 ? ~found : found;
        var previous = next - 1;
        if ((previous >= 0 && _ranges[previous].End > start) || (next < _ranges.Count && _ranges[next].Start < end))
        {
            throw new InvalidOperationException("Memory was returned twice.");
        }

        if (next < _ranges.Count && _ranges[next].Start == end)
        {
            end = _ranges[next].End;
            _ranges.RemoveAt(next);
        }

        if (previous >= 0 && _ranges[previous].End == start)
        {
            _ranges[previous] = (_ranges[previous].Start, end);
        }
        else
        {
            _ranges.Insert(next, (start, end));
        }
    }

    private void Replace(int index, int start, int end)
    {
        if (start == end)
        {
            _ranges.RemoveAt(index);
        }
        else
        {
            _ranges[index] = (start, end);
        }
    }
}

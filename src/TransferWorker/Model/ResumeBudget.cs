namespace TransferWorker.Model;

/// <summary>Bounds how often a download that breaks off is resumed. Real progress refills it.</summary>
internal struct ResumeBudget
{
    private const int MaxResumes = 3;
    private const long BytesToRefill = 1 << 20;

    private long _refilledAt;
    private int _spent;

    public bool TrySpend(Reason reason, long position)
    {
        if (reason is not (Reason.Truncated or Reason.Timeout))
        {
            return false;
        }

        if (position - _refilledAt >= BytesToRefill)
        {
            _refilledAt = position;
            _spent = 0;
        }

        // A timeout has held the worker for long already, so it costs the whole budget.
        var cost = reason == Reason.Timeout ? MaxResumes : 1;
        if (_spent + cost > MaxResumes)
        {
            return false;
        }

        _spent += cost;
        return true;
    }
}

namespace TransferWorker.Queues.Folder;

/// <summary>Since when files could not be read. Beyond a number of them, the others' time starts as these are set aside.</summary>
internal sealed class FailingFiles
{
    private const int MaxRemembered = 1_000;

    // Longer than any pass. It clears out files that someone removed by hand.
    private static readonly TimeSpan MaxAge = TimeSpan.FromDays(1);

    private readonly Dictionary<MessageStem, DateTime> _since = [];
    private DateTime _lastAdded;

    /// <returns>For how long the file has been failing.</returns>
    public TimeSpan RecordFailure(MessageFile file, DateTime now)
    {
        if (_since.TryGetValue(file.Stem, out var since))
        {
            return now - since;
        }

        if (now - _lastAdded > MaxAge)
        {
            _since.Clear();
        }

        if (_since.Count < MaxRemembered)
        {
            _since[file.Stem] = now;
            _lastAdded = now;
        }

        return TimeSpan.Zero;
    }

    public void Forget(MessageFile file) => _since.Remove(file.Stem);
}

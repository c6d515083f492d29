namespace TransferWorker.Queues.Folder;

/// <summary>Takes the oldest files of each group that can move, so that no group fills the window while another waits.</summary>
/// <remarks>Where there are more groups than a window has files, a pass goes through them in the order of their hashes.</remarks>
internal sealed class FifoScanner(string folder, Claims claims, int windowSize) : IFolderScanner
{
    private ulong _firstHash;

    public ScanResult Scan(DateTime now)
    {
        var survey = new GroupSurvey(claims, _firstHash, windowSize);
        var listed = MessageFolder.Visit(folder, survey.Add);
        var shares = ShareWindow(survey, now);
        if (shares.Count > 0)
        {
            Fill(shares, survey.NewestStem);
        }

        _firstHash = survey.FirstLeftOut ?? 0;
        var files = shares.Values.SelectMany(share => share.TakeAll()).ToList();
        return new ScanResult(files, listed);
    }

    /// <summary>Equal shares, where what a small group does not need goes to the larger ones.</summary>
    private Dictionary<ulong, OldestFiles> ShareWindow(GroupSurvey survey, DateTime now)
    {
        var inWork = claims.Groups.ToHashSet();
        var groups = survey.Groups
            .Where(group => group.Value.HeadVisibleAt <= now || inWork.Contains(group.Key))
            .OrderBy(group => group.Value.Count)
            .ToList();
        var shares = new Dictionary<ulong, OldestFiles>(groups.Count);
        var room = windowSize;
        foreach (var (hash, group) in groups)
        {
            var equalShare = room / (groups.Count - shares.Count);
            var size = Math.Max(1, Math.Min(group.Count, equalShare));
            shares[hash] = new OldestFiles(size);
            room -= size;
        }

        return shares;
    }

    // A listing can miss a file that arrives during it, yet show a later one. A second listing shows all that came
    // before the newest file of the first.
    private void Fill(Dictionary<ulong, OldestFiles> shares, MessageStem newest) => MessageFolder.Visit(folder, (stem, ref entry) =>
    {
        if (stem <= newest && shares.TryGetValue(stem.Group, out var share) && share.WouldKeep(stem))
        {
            share.Add(stem, MessageFile.ReceiveCountOf(entry.FileName), claims.GetVisibleAt(stem, ref entry));
        }
    });
}

using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Platform;
using TransferWorker.Telemetry;

namespace TransferWorker.Queues.Folder;

/// <summary>
/// A queue in a folder, FIFO if its name ends in ".fifo". Any number of processes may send to it, and one at a time may
/// receive. So what a killed process held is the next one's to take.
/// </summary>
internal sealed class FolderQueue : IMessageQueue
{
    private static readonly TimeSpan PollInterval = TimeSpan.FromMilliseconds(200);

    // Long enough for a backup or a virus scanner to let go of a file.
    private static readonly TimeSpan UnreadableTimeout = TimeSpan.FromSeconds(5);

    private readonly Lock _lock = new();
    private readonly FolderIndex _index;
    private readonly FailingFiles _failing = new();
    private readonly StagingFolder _staging;
    private readonly TimeProvider _clock;
    private readonly ILogger _log;
    private FileStream? _receiverLock;

    public FolderQueue(string folder, TimeProvider clock, ILogger<FolderQueue> log)
        : this(folder, new FolderIndexLimits(), clock, log)
    {
    }

    internal FolderQueue(string folder, FolderIndexLimits limits, TimeProvider clock, ILogger<FolderQueue> log)
    {
        Address = folder;
        _clock = clock;
        _log = log;
        IsFifo = QueueNames.IsFifo(folder);
        _index = new FolderIndex(folder, IsFifo, limits, clock);
        _staging = new StagingFolder(folder);
    }

    public string Address { get; }

    public bool IsFifo { get; }

    private DateTime Now => _clock.GetUtcNow().UtcDateTime;

    public async Task ReceiveAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken)
    {
        await ClaimAsync(request, inbox, cancellationToken);
        if (inbox.Count > 0 || request.Wait == TimeSpan.Zero)
        {
            return;
        }

        await Task.Delay(PollInterval, _clock, cancellationToken);
        await ClaimAsync(request, inbox, cancellationToken);
    }

    public Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        Apply(batch, (file, _) =>
        {
            File.Delete(PathOf(file));
            _index.Remove(file);
        });

        // A delete undone by a power cut would run after its successors.
        if (IsFifo)
        {
            RunLocked(() => DurableFolder.Flush(Address));
        }

        return Task.CompletedTask;
    }

    public Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        Apply(batch, (file, entry) =>
        {
            var visibleAt = Now + entry.InvisibleFor;
            File.SetLastWriteTimeUtc(PathOf(file), visibleAt);
            _index.RecordHidden(file, visibleAt);
        });
        return Task.CompletedTask;
    }

    public Task SendAsync(IReadOnlyList<OutgoingMessage> batch, CancellationToken cancellationToken)
    {
        if (batch.Any(message => message.CountBytes() > QueueMessage.MaxBytes || message.Attributes.Length > QueueMessage.MaxAttributes))
        {
            throw new QueueException($"A message may have {QueueMessage.MaxBytes} bytes and {QueueMessage.MaxAttributes} attributes.")
            {
                RejectsMessage = true,
            };
        }

        RunLocked(() =>
        {
            foreach (var message in batch)
            {
                var (name, content) = MessageFile.Compose(message, IsFifo, _clock.GetUtcNow());
                using var file = _staging.CreateFile();
                file.Write(content);
                file.Publish(Path.Join(Address, name), overwrite: true);
            }

            DurableFolder.Flush(Address);
        });
        return Task.CompletedTask;
    }

    public Task<QueueDepth> CountAsync(CancellationToken cancellationToken) => Task.FromResult(RunLocked(CountFiles));

    public Task<long> CountInFlightAsync(CancellationToken cancellationToken) => Task.FromResult(0L);

    public Task<RedrivePolicy> ReadRedrivePolicyAsync(CancellationToken cancellationToken) => Task.FromResult(default(RedrivePolicy));

    public Task<Proof> CheckAsync(QueueUse use, CancellationToken cancellationToken)
    {
        var depth = RunLocked(CountFiles);
        RunLocked(() => _staging.CreateFile().Dispose());
        return Task.FromResult(new Proof($"has {depth.Description}, and takes files"));
    }

    public void Dispose() => _receiverLock?.Dispose();

    // ENOMEM, ENFILE and EMFILE say nothing of the file, and would set the whole queue aside.
    private static bool IsOutOfResources(Exception failure) => failure.HResult is 12 or 23 or 24;

    private string PathOf(MessageFile file) => Path.Join(Address, file.Name);

    private QueueDepth CountFiles()
    {
        DurableFolder.Create(Address);
        return _index.Count();
    }

    private async Task ClaimAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken)
    {
        while (RunLocked(() => ClaimVisible(request, inbox)) is { } roomNeeded)
        {
            await inbox.MakeRoomAsync(roomNeeded, cancellationToken);
        }
    }

    /// <returns>The room that the first message needs, if the memory has too little.</returns>
    private int? ClaimVisible(ReceiveRequest request, Inbox inbox)
    {
        _receiverLock ??= AcquireReceiverLock();
        var (roomNeeded, failure) = ClaimKnown(request, inbox);
        if (inbox.Count == 0 && roomNeeded is null && _index.TryScan())
        {
            (roomNeeded, failure) = ClaimKnown(request, inbox);
        }

        if (inbox.Count > 0)
        {
            return null;
        }

        // A file that fails is tried at every poll, but fails only a poll that has nothing else to give.
        if (roomNeeded is null && failure is not null)
        {
            throw new QueueException($"{Address}: {failure.Message}", failure);
        }

        return roomNeeded;
    }

    /// <returns>The room that it stopped for, and why the first file that had to stay could not be claimed.</returns>
    private (int? RoomNeeded, Exception? Failure) ClaimKnown(ReceiveRequest request, Inbox inbox)
    {
        Exception? firstFailure = null;
        foreach (var file in _index.EnumerateVisible())
        {
            try
            {
                if (Claim(file, request.InvisibleFor, inbox) is { } roomNeeded)
                {
                    return (roomNeeded, firstFailure);
                }
            }
            catch (Exception failure) when (failure is IOException or UnauthorizedAccessException)
            {
                firstFailure ??= failure;
            }

            if (inbox.Count == request.MaxMessages)
            {
                break;
            }
        }

        return (null, firstFailure);
    }

    private FileStream AcquireReceiverLock()
    {
        DurableFolder.Create(Address);
        try
        {
            return new FileStream(Path.Join(Address, ".lock"), FileMode.OpenOrCreate, FileAccess.Write, FileShare.None);
        }
        catch (IOException failure)
        {
            throw new QueueException(
                $"{Address} cannot be locked. A folder queue has one receiver at a time: stop the other one. {failure.Message}", failure);
        }
    }

    /// <summary>Puts the file's message in the inbox, unless the file has left the queue. If this throws, the file is as it was.</summary>
    /// <returns>The room that the message needs, if it had to stay for that.</returns>
    private int? Claim(MessageFile file, TimeSpan invisibleFor, Inbox inbox)
    {
        var path = PathOf(file);
        var claimed = new MessageFile(file.Stem, file.ReceiveCount + 1, default);
        if (!TryRead(file, path, claimed, inbox.Draft, out var header, out var size))
        {
            _failing.Forget(file);
            _index.Remove(file);
            return null;
        }

        if (header is null)
        {
            return size;
        }

        File.Move(path, PathOf(claimed), overwrite: true);
        _failing.Forget(file);
        _index.RecordClaimed(file, Now + invisibleFor);
        inbox.Add(inbox.Draft.Finish(header.Id, header.Sent, claimed.ReceiveCount, header.Group));
        return null;
    }

    /// <summary>False if the file was set aside. The header is null if the draft had no room.</summary>
    private bool TryRead(MessageFile file, string path, MessageFile claimed, MessageDraft draft, out MessageFileHeader? header, out int size)
    {
        (header, size) = (null, 0);
        try
        {
            header = MessageFileReader.TryRead(path, claimed.Name, draft, out size);
            return true;
        }
        catch (InvalidDataException failure)
        {
            SetAside(path, PathOf(claimed), failure.Message);
        }
        catch (Exception failure) when (failure is (IOException or UnauthorizedAccessException) && !IsOutOfResources(failure))
        {
            if (_failing.RecordFailure(file, Now) < UnreadableTimeout)
            {
                throw;
            }

            SetAside(path, PathOf(claimed), $"{failure.Message} Once it can be read, take '.bad' off its name to queue it again.");
        }

        return false;
    }

    private void SetAside(string path, string claimedPath, string reason)
    {
        var badPath = claimedPath + ".bad";
        try
        {
            if (Directory.Exists(path))
            {
                Directory.Move(path, badPath);
            }
            else
            {
                File.Move(path, badPath, overwrite: true);
            }

            _log.UnreadableMessageFile(badPath, reason);
        }
        catch (FileNotFoundException)
        {
            // Someone removed it by hand.
        }
    }

    private void Apply(IReadOnlyList<BatchEntry> batch, Action<MessageFile, BatchEntry> change) => RunLocked(() =>
    {
        foreach (var entry in batch)
        {
            // A receipt is the file's name, which changes each time it is received.
            var receipt = entry.Message.ReadReceipt();
            if (MessageFile.IsName(receipt) && File.Exists(Path.Join(Address, receipt)))
            {
                change(MessageFile.FromName(receipt), entry);
                entry.Status = EntryStatus.Done;
            }
            else
            {
                entry.Status = EntryStatus.Refused;
                entry.Error = "The message has been deleted, or received again.";
            }
        }
    });

    private void RunLocked(Action work) => RunLocked(() =>
    {
        work();
        return true;
    });

    private T RunLocked<T>(Func<T> work)
    {
        try
        {
            lock (_lock)
            {
                return work();
            }
        }
        catch (Exception failure) when (failure is IOException or UnauthorizedAccessException)
        {
            throw new QueueException($"{Address}: {failure.Message}", failure);
        }
    }
}

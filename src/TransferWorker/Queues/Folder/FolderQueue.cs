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

    private readonly Lock _lock = new();
    private readonly FolderIndex _index;
    private readonly StagingFolder _staging;
    private readonly TimeProvider _clock;
    private readonly ILogger _log;
    private FileStream? _receiverLock;
    private DateTime _nextScan;

    public FolderQueue(string folder, TimeProvider clock, ILogger<FolderQueue> log)
    {
        Address = folder;
        _clock = clock;
        _log = log;
        IsFifo = folder.EndsWith(".fifo", StringComparison.Ordinal);
        _index = new FolderIndex(folder, IsFifo);
        _staging = new StagingFolder(folder);
    }

    public string Address { get; }

    public bool IsFifo { get; }

    private DateTime Now => _clock.GetUtcNow().UtcDateTime;

    public async Task<IReadOnlyList<QueueMessage>> ReceiveAsync(ReceiveRequest request, CancellationToken cancellationToken)
    {
        var messages = RunLocked(() => ClaimVisible(request));
        if (messages.Count > 0 || request.Wait == TimeSpan.Zero)
        {
            return messages;
        }

        await Task.Delay(PollInterval, _clock, cancellationToken);
        return RunLocked(() => ClaimVisible(request));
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
            file.VisibleAt = Now + entry.InvisibleFor;
            File.SetLastWriteTimeUtc(PathOf(file), file.VisibleAt);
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

    public void Dispose() => _receiverLock?.Dispose();

    private string PathOf(MessageFile file) => Path.Join(Address, file.Name);

    private QueueDepth CountFiles()
    {
        DurableFolder.Create(Address);
        var now = Now;
        var visible = 0;
        var hidden = 0;
        foreach (var listed in FolderIndex.List(Address))
        {
            var file = _index.Find(listed.Name) ?? listed;
            if (file.ReceiveCount > 0 && file.VisibleAt > now)
            {
                hidden++;
            }
            else
            {
                visible++;
            }
        }

        return new QueueDepth(visible, hidden);
    }

    private List<QueueMessage> ClaimVisible(ReceiveRequest request)
    {
        _receiverLock ??= AcquireReceiverLock();
        var files = _index.FindVisible(request.MaxMessages, Now);
        if (files.Count == 0 && Now >= _nextScan)
        {
            // A huge folder is listed for at most a tenth of the time.
            var started = Now;
            _index.Scan();
            files = _index.FindVisible(request.MaxMessages, Now);
            _nextScan = files.Count > 0 ? default : Now + (9 * (Now - started));
        }

        var messages = new List<QueueMessage>(files.Count);
        foreach (var file in files)
        {
            if (TryClaim(file, request.InvisibleFor) is { } message)
            {
                messages.Add(message);
            }
        }

        return messages;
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

    private QueueMessage? TryClaim(MessageFile file, TimeSpan invisibleFor)
    {
        try
        {
            var claimed = new MessageFile(file.Stem, file.ReceiveCount + 1, default);
            File.Move(PathOf(file), PathOf(claimed), overwrite: true);
            file.ReceiveCount = claimed.ReceiveCount;
            file.VisibleAt = Now + invisibleFor;
            return file.Read(Address);
        }
        catch (FileNotFoundException)
        {
            // Someone removed it by hand.
        }
        catch (InvalidDataException failure)
        {
            var badPath = PathOf(file) + ".bad";
            File.Move(PathOf(file), badPath, overwrite: true);
            _log.UnreadableMessageFile(badPath, failure.Message);
        }

        _index.Remove(file);
        return null;
    }

    private void Apply(IReadOnlyList<BatchEntry> batch, Action<MessageFile, BatchEntry> change) => RunLocked(() =>
    {
        foreach (var entry in batch)
        {
            if (_index.Find(entry.Message.Receipt) is { } file && File.Exists(PathOf(file)))
            {
                change(file, entry);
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

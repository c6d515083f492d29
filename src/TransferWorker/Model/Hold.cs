namespace TransferWorker.Model;

/// <summary>A sink's promise to finish an item later. It must call <see cref="Complete"/> or <see cref="Fail"/>, once.</summary>
internal sealed class Hold(Receipt receipt, PendingCount openHolds, CancellationToken cancellationToken)
{
    private bool _isReleased;

    /// <summary>Cancelled when the message must go back to its queue. The sink then writes nothing more of it, and fails the hold.</summary>
    public CancellationToken CancellationToken => cancellationToken;

    public void Complete(Completion completion)
    {
        MarkReleased();
        receipt.Add(completion);
        openHolds.Decrement();
    }

    public void Fail(Failure failure)
    {
        MarkReleased();
        receipt.AddFailure(failure);
        openHolds.Decrement();
    }

    // By a second call the receipt could be another message's.
    private void MarkReleased()
    {
        if (Interlocked.Exchange(ref _isReleased, true))
        {
            throw new InvalidOperationException("A hold was released twice.");
        }
    }
}

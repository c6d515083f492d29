namespace Testing.Scripted;

/// <summary>Lets a fault happen a given number of times.</summary>
public sealed class Times(int count)
{
    private int _left = count;

    /// <summary>Whether the fault happened as often as planned. A test that passes without it proves nothing.</summary>
    public bool AreSpent => _left <= 0;

    public bool Take() => Interlocked.Decrement(ref _left) >= 0;
}

using Microsoft.Extensions.Time.Testing;
using Storage.Core.Buffers;

namespace Storage.Core.Tests.Buffers;

public sealed class BufferShareTests : IDisposable
{
    private const int Part = 8 << 20;

    private readonly BlockPool _pool = new(56 << 20, audited: true);
    private readonly FakeTimeProvider _clock = new();
    private readonly CancellationTokenSource _end = new();
    private readonly List<BlockChain> _chains = [];

    public void Dispose()
    {
        _end.Cancel();
        _end.Dispose();
        _chains.ForEach(chain => chain.Dispose());
        _pool.Dispose();
    }

    [Theory]
    [InlineData(0, 6)]
    [InlineData(Part, 5)]
    public void A_share_takes_all_but_its_reserve(int reserve, int parts)
    {
        var owner = new BufferOwner(new BufferShare(_pool, _clock) { Reserve = reserve }, this);

        Assert.Equal(parts, Enumerable.Range(0, 10).Count(_ => Ask(owner, Part).IsCompleted));
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void A_neighbour_passes_the_line_of_one_that_has_all_it_may(bool isOfSameShare)
    {
        var share = new BufferShare(_pool, _clock) { Reserve = isOfSameShare ? 0 : Part, PartyReserve = isOfSameShare ? Part : 0 };
        var hog = Enumerable.Range(0, 10).Select(_ => Ask(new BufferOwner(share, "hog"), Part)).ToList();

        var neighbour = Ask(new BufferOwner(isOfSameShare ? share : new BufferShare(_pool, _clock) { Reserve = Part }, "neighbour"), Part);

        Assert.Equal((true, false), (neighbour.IsCompletedSuccessfully, hog[^1].IsCompleted));
    }

    [Fact]
    public async Task A_small_body_of_unknown_length_does_not_wait_for_a_whole_part()
    {
        var owner = new BufferOwner(new BufferShare(_pool, _clock), this);
        Assert.False(Enumerable.Range(0, 10).Select(_ => Ask(owner, Part)).ToList()[^1].IsCompleted);
        using var chain = _pool.CreateChain(Part, expectsToFill: false);
        chain.Owner = owner;

        await chain.FillAsync(new Payload(1, 300_000), default);

        Assert.Equal(300_000, chain.Length);
    }

    [Fact]
    public async Task Waits_are_timed_and_can_be_refused()
    {
        var share = new BufferShare(_pool, _clock) { Limit = Part };
        var owner = new BufferOwner(share, this);
        await Ask(owner, Part);
        var waiting = Ask(owner, Part);
        _clock.Advance(TimeSpan.FromSeconds(7));
        Assert.Equal(7, share.LongestWait.TotalSeconds);

        share.RefuseWaits(() => new IOException());

        await Assert.ThrowsAsync<IOException>(() => waiting);
        await Assert.ThrowsAsync<IOException>(() => Ask(owner, Part));
        share.AllowWaits();
        Assert.False(Ask(owner, Part).IsCompleted);
    }

    /// <summary>One thread takes the steps in a seeded order. If none can take one while some are unfinished, that is a deadlock.</summary>
    [Fact]
    public void No_mix_of_shares_and_parties_can_deadlock() => Assert.All(Enumerable.Range(0, 2000), seed =>
    {
        var random = new Random(seed);
        using var pool = new BlockPool(random.Next(2, 64) * BlockPool.BlockSize);
        var shares = Enumerable.Range(0, random.Next(1, 4))
            .Select(_ => new BufferShare(pool, _clock) { Reserve = AnySize(), PartyReserve = AnySize(), Limit = random.Next(3) == 0 ? AnySize() : null })
            .ToList();
        string[] parties = ["a", "b", "c"];
        var holders = Enumerable.Range(0, random.Next(2, 25)).Select(_ =>
        {
            var chain = pool.CreateChain(1 + AnySize(), expectsToFill: random.Next(3) == 0);
            chain.GrowsSingly = random.Next(3) == 0;
            chain.Owner = new BufferOwner(shares[random.Next(shares.Count)], parties[random.Next(3)]);
            return new Holder(chain, random.NextInt64(chain.Capacity + 1));
        }).ToList();

        while (holders.Count > 0)
        {
            var able = holders.FindAll(holder => holder.CanStep);
            Assert.NotEmpty(able);
            var next = able[random.Next(able.Count)];
            holders.RemoveAll(holder => holder == next && !holder.Step());
            Assert.InRange(pool.BytesInUse, 0, pool.Budget);
        }

        Assert.Equal(0, pool.BytesInUse);

        long AnySize() => random.NextInt64(pool.MaxChainLength);
    });

    private Task Ask(BufferOwner owner, int length)
    {
        _chains.Add(_pool.CreateChain(length, expectsToFill: true));
        _chains[^1].Owner = owner;
        return _chains[^1].MakeRoomAsync(_end.Token).AsTask();
    }

    private sealed class Holder(BlockChain chain, long length)
    {
        private Task? _room;

        public bool CanStep => _room?.IsCompleted ?? true;

        /// <summary>False once it has finished.</summary>
        public bool Step()
        {
            if (_room is not null)
            {
                chain.Advance(chain.GetMemory().Length);
                _room = null;
            }
            else if (chain.Length < length)
            {
                _room = chain.MakeRoomAsync(default).AsTask();
            }
            else
            {
                chain.Dispose();
                return false;
            }

            return true;
        }
    }
}

using System.Buffers;
using Storage.Core.Buffers;

namespace Storage.Core.Tests.Buffers;

public sealed class BlockPoolTests
{
    private const int Block = 64 * 1024;

    [Fact]
    public void Renting_and_returning_a_block_allocates_nothing()
    {
        using var pool = new BlockPool(4 * Block);

        Assert.Equal(0, Allocation.OfThousand(() =>
        {
            using var block = pool.Rent();
            block.Memory.Span[Block - 1] = 1;
        }));
    }

    [Fact]
    public async Task Renting_waits_while_the_budget_is_spent()
    {
        using var pool = new BlockPool((2 * Block) + 100, audited: true);
        using var first = pool.Rent();
        var second = pool.Rent();

        var third = pool.RentAsync().AsTask();

        Assert.False(third.IsCompleted);
        Assert.Equal((2 * Block, 2 * Block, 1), (pool.BytesInUse, pool.Budget, pool.WaitCount));
        second.Dispose();
        (await third).Dispose();
    }

    [Fact]
    public async Task A_cancelled_wait_takes_nothing_and_unblocks_those_behind_it()
    {
        using var pool = new BlockPool(4 * Block, audited: true);
        using var held = pool.Rent();
        using var cancel = new CancellationTokenSource();
        using var large = pool.CreateChain(4 * Block, expectsToFill: true);
        var waiting = large.MakeRoomAsync(cancel.Token).AsTask();
        var behind = pool.RentAsync().AsTask();
        Assert.False(behind.IsCompleted);

        await cancel.CancelAsync();

        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => waiting);
        (await behind).Dispose();
        Assert.Equal(Block, pool.BytesInUse);
    }

    [Fact]
    public void A_block_larger_than_the_pool_has_is_refused()
    {
        using var pool = new BlockPool(4 * Block);

        Assert.Throws<ArgumentOutOfRangeException>(() => pool.Rent(Block + 1));
    }

    [Fact]
    public void An_audited_pool_reports_a_leak()
    {
        var pool = new BlockPool(4 * Block, audited: true);
        pool.Rent();

        Assert.Contains("1 blocks were never returned", Assert.Throws<InvalidOperationException>(pool.Dispose).Message);
    }

    [Fact]
    public void An_audited_pool_reports_a_double_return_and_a_late_use_even_after_the_bytes_were_rented_again()
    {
        var pool = new BlockPool(Block, audited: true);
        var block = pool.Rent();
        var memory = block.Memory;
        block.Dispose();

        using (pool.Rent())
        {
            Assert.Throws<InvalidOperationException>(block.Dispose);
            Assert.Throws<InvalidOperationException>(() => memory.Span.Clear());
        }

        var report = Assert.Throws<InvalidOperationException>(pool.Dispose).Message;
        Assert.Contains("twice", report);
        Assert.Contains("used after", report);
    }

    [Theory]
    [InlineData(0, 1)]
    [InlineData(1, 1)]
    [InlineData(Block + 1, 2)]
    [InlineData(200_000, 4)]
    public async Task A_small_body_of_unknown_length_takes_only_the_blocks_it_needs(int length, int blocks)
    {
        using var pool = new BlockPool(16 << 20, audited: true);
        using var chain = pool.CreateChain(8 << 20, expectsToFill: false);

        await chain.FillAsync(new Payload(1, length) { ReadSize = 7001 }, default);

        Assert.Equal(blocks * Block, pool.BytesInUse);
        Assert.Equal(Payload.Bytes(1, length), chain.Content.ToArray());
    }

    [Fact]
    public async Task A_shared_chain_is_returned_by_its_last_reader()
    {
        using var pool = new BlockPool(8 * Block, audited: true);
        var chain = pool.CreateChain(100_000, expectsToFill: true);
        await chain.FillAsync(new Payload(1, 100_000), default);
        var reader = chain.Share();

        chain.Dispose();
        Assert.Equal(Payload.Bytes(1, 100_000), reader.Content.ToArray());
        reader.Dispose();

        Assert.Equal(0, pool.BytesInUse);
    }

    [Fact]
    public async Task A_small_object_does_not_wait_behind_stalled_parts()
    {
        using var pool = new BlockPool(16 << 20, audited: true);
        using var stalled = pool.CreateChain(8 << 20, expectsToFill: true);
        using var queued = pool.CreateChain(8 << 20, expectsToFill: true);
        using var small = pool.CreateChain(200_000, expectsToFill: true);
        using var cancel = new CancellationTokenSource();
        await stalled.MakeRoomAsync(default);
        var waiting = queued.MakeRoomAsync(cancel.Token).AsTask();

        Assert.True(small.MakeRoomAsync(default).AsTask().IsCompletedSuccessfully);
        Assert.False(waiting.IsCompleted);
        await cancel.CancelAsync();
    }

    [Fact]
    public async Task Many_growing_chains_neither_deadlock_nor_exceed_the_budget()
    {
        using var pool = new BlockPool(24 * Block, audited: true);

        await Task.WhenAll(Enumerable.Range(0, 64).Select(seed => Task.Run(async () =>
        {
            var random = new Random(seed);
            for (var i = 0; i < 30; i++)
            {
                using var chain = pool.CreateChain(random.Next(1, (int)pool.MaxChainLength + 1), expectsToFill: random.Next(3) == 0);
                for (var length = random.NextInt64(chain.Capacity + 1); chain.Length < length; await Task.Yield())
                {
                    await chain.MakeRoomAsync(default);
                    chain.Advance(chain.GetMemory().Length);
                    Assert.InRange(pool.BytesInUse, Block, pool.Budget);
                }
            }
        }))).WaitAsync(TimeSpan.FromMinutes(1));

        Assert.True(pool.WaitCount > 0);
    }
}

using TransferWorker.Model;

namespace TransferWorker.Tests.Queues;

public sealed class MessageMemoryTests : IDisposable
{
    private readonly AuditedMessageMemory _memory = new();

    public void Dispose() => ((IDisposable)_memory).Dispose();

    [Fact]
    public void Rentals_never_overlap_and_all_comes_back_in_one_piece()
    {
        var random = new Random(1);
        List<(Memory<byte> Bytes, byte Mark)> held = [];
        for (var step = 0; step < 20_000; step++)
        {
            if (random.Next(2) == 0 && _memory.TryRent(1 + random.Next(random.Next(10) == 0 ? 300_000 : 3000), out var bytes))
            {
                var (mark, split) = ((byte)random.Next(255), random.Next(bytes.Length));
                bytes.Span.Fill(mark);
                held.AddRange((bytes[..split], mark), (bytes[split..], mark));
            }
            else
            {
                Return(Math.Min(random.Next(1, 4), held.Count));
            }

            Assert.Equal(held.Sum(rental => rental.Bytes.Length), _memory.BytesInUse);
        }

        Return(held.Count);
        MessageMemory.Return(Rent(_memory.MaxRental));

        void Return(int count)
        {
            for (; count > 0; count--)
            {
                var index = random.Next(held.Count);
                Assert.False(held[index].Bytes.Span.ContainsAnyExcept(held[index].Mark));
                MessageMemory.Return(held[index].Bytes);
                held.RemoveAt(index);
            }
        }
    }

    [Fact]
    public async Task Large_rentals_are_served_in_turn_and_small_ones_pass_them()
    {
        var (half, rest) = (Rent(_memory.MaxRental / 2), Rent(_memory.MaxRental / 2));
        using var giveUp = new CancellationTokenSource();
        var (first, second) = (_memory.RentAsync(_memory.MaxRental, giveUp.Token), _memory.RentAsync(100_000, default));

        MessageMemory.Return(Rent(1000));
        MessageMemory.Return(half);
        Assert.Equal((rest.Length, false), (_memory.BytesInUse, _memory.TryRent(100_000, out _)));
        await giveUp.CancelAsync();

        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => first);
        MessageMemory.Return(await second);
        MessageMemory.Return(rest);
        Assert.Equal(2, _memory.WaitCount);
    }

    [Fact]
    public void A_second_return_is_noticed()
    {
        var bytes = Rent(10);
        MessageMemory.Return(bytes);

        Assert.Throws<InvalidOperationException>(() => MessageMemory.Return(bytes));
    }

    [Fact]
    public void Work_that_outlasts_the_shutdown_can_still_read_its_message()
    {
        var memory = new MessageMemory(1 << 20);
        memory.TryRent(1, out var bytes);
        bytes.Span[0] = 7;

        ((IDisposable)memory).Dispose();

        Assert.Equal(7, bytes.Span[0]);
        MessageMemory.Return(bytes);
        Assert.Throws<ObjectDisposedException>(() => bytes.Span[0]);
    }

    private Memory<byte> Rent(int length)
    {
        Assert.True(_memory.TryRent(length, out var bytes));
        return bytes;
    }
}

using System.Security.Cryptography;
using Microsoft.Extensions.Time.Testing;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>Alone, as the allowance for reading ahead is the process's.</summary>
[Collection(typeof(Alone))]
public sealed class ReadAheadTests : Rig
{
    private const int Size = 10_000_000;

    private readonly FakeTimeProvider _clock = new();

    [Theory]
    [InlineData(1, 0.1, 24, 32)]
    [InlineData(1, 4.0, 1, 4)]
    [InlineData(20, 0.1, 20, 32 + 20)]
    public async Task Reads_stay_in_flight_as_far_as_the_line_and_the_allowance_bear(int files, double latency, int least, int most) =>
        Assert.InRange(await ReadAsync(new ScriptedConnection(Size), files, latency), least, most);

    [Fact]
    public Task A_server_may_give_less_than_it_was_asked_for() => ReadAsync(new ScriptedConnection(Size, longestReply: 30_000), 1, 0);

    /// <summary>Checks the bytes, and returns the most requests that were in flight.</summary>
    private async Task<int> ReadAsync(ScriptedConnection server, int files, double latency)
    {
        ConfigureRoute("Action: transfer, Destination: ./store, Key: '{$name}'", "Sources: { s: { Prefix: 'smb://127.0.0.1/share/', User: u, MaxConnections: 1 } }");
        using var source = new RemoteSource((RemoteSettings)SettingsLoader.Load(null, Variables).Sources[0], () => Task.FromResult<RemoteConnection>(server), new WorkerLimits(64 << 20, 8 << 20, default), _clock);
        var reading = Task.WhenAll(Enumerable.Range(0, files).Select(async _ =>
        {
            using var stream = await source.OpenAsync(SourceAddress.Parse("smb://127.0.0.1/share/a"), default);
            return Convert.ToHexString(await SHA256.HashDataAsync(stream));
        }));
        var mostInFlight = 0;
        for (; !reading.IsCompleted; await Task.Delay(3))
        {
            mostInFlight = Math.Max(mostInFlight, server.Answer(() => _clock.Advance(TimeSpan.FromSeconds(latency))));
        }

        Assert.Equal([Payload.Hash(1, Size)], (await reading).Distinct());
        return mostInFlight;
    }
}

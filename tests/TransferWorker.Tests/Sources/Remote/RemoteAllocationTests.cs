using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>Counts the whole process. For SMB that is all our own; SSH.NET adds a few objects for each packet.</summary>
[Collection(typeof(Alone))]
public sealed class RemoteAllocationTests(OpenSshServer sftp, SambaServer smb) : RemoteRig
{
    private readonly byte[] _buffer = new byte[65536];

    [Theory]
    [InlineData("sftp", "", 1.2, 3500)]
    [InlineData("smb", "", 0.02, 1700)]
    [InlineData("smb", "RequireEncryption: true", 0.02, 1700)]
    public async Task Reading_makes_little_garbage(string scheme, string setting, double mostPercent, int mostForASmallFile)
    {
        const int Large = 64_000_000;
        await UseAsync(scheme == "sftp" ? sftp : smb, isDirect: true);
        ConfigureSource($"{Server.Login}, {setting}");
        Put("large", Large);
        Put("small", 10_000);
        var source = CreateSource();

        var percent = 100.0 * await MeasureAsync(source, At("large"), 1) / Large;
        var perSmallFile = await MeasureAsync(source, At("small"), 200);

        Executable.Report($"{percent:F4}% of a large file, {perSmallFile} B for a small one");
        Assert.InRange(percent, 0, mostPercent);
        Assert.InRange(perSmallFile, 0, mostForASmallFile);
    }

    /// <summary>The least of three rounds, as the first fills the pools. Off the test's context, whose every hop allocates.</summary>
    private Task<long> MeasureAsync(ISource source, SourceAddress file, int times) => Task.Run(async () =>
    {
        var least = long.MaxValue;
        for (var round = 0; round < 3; round++)
        {
            var before = GC.GetTotalAllocatedBytes(precise: true);
            for (var i = 0; i < times; i++)
            {
                using var stream = await source.OpenAsync(file, default);
                while (await stream.ReadAsync(_buffer) > 0)
                {
                }
            }

            least = Math.Min(least, GC.GetTotalAllocatedBytes(precise: true) - before);
        }

        return least / times;
    });
}

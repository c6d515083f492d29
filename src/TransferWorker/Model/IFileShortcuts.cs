using Microsoft.Win32.SafeHandles;
using Storage.Core.S3;

namespace TransferWorker.Model;

/// <summary>Ways to move a large file that beat reading it from start to end. Each is null where the source lacks it.</summary>
internal interface IFileShortcuts
{
    /// <summary>The open file, if it is a local one. Its reader must verify that it stays unchanged.</summary>
    SafeFileHandle? LocalFile => null;

    /// <summary>If the file lies in the service of <paramref name="client"/>: hangs up, and says what to copy. Reading still works.</summary>
    CopySource? TrySwitchToCopy(S3Client client) => null;

    /// <summary>If the settings ask for it: hangs up, and gives a way to read parts side by side.</summary>
    RangeOpener? TrySwitchToRanges() => null;
}

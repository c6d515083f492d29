using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Tests.Support;

/// <summary>Parses URLs as a worker with the built-in sources does.</summary>
internal static class BuiltInAddresses
{
    private static readonly SourceKinds Kinds = new(Features.BuiltIn.Sources);

    extension(SourceAddress)
    {
        public static SourceAddress Parse(string url) => Kinds.ParseAddress(url);
    }

    extension(SourcePrefix)
    {
        public static SourcePrefix ParsePrefix(string prefix) => Kinds.ParsePrefix(prefix);
    }
}

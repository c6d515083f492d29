using TransferWorker.Model;

namespace TransferWorker.Images;

/// <summary>An image is in a format that cannot be decoded here. Unlike damage, that fails only a route that says so.</summary>
/// <param name="message">The cause, and how to get renditions of it.</param>
internal sealed class UndecodableException(string message) : Exception(message)
{
    public TransferException ToFailure() => TransferException.Permanent(
        Stage.Image, Reason.Unsupported, $"{Message} Or set 'NonImages: store', so that such a file gets no renditions and does not fail.");
}

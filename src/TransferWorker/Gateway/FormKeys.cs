using TransferWorker.Model;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>The keys that a form's files have taken. Two of its files may have one name, so every key is checked.</summary>
internal sealed class FormKeys(string prefix) : IKeyClaims
{
    private readonly HashSet<string> _taken = [];

    public void Claim(ReadOnlySpan<char> key, in Item item, bool isUniquePerPath)
    {
        if (!_taken.Add(key.ToString()))
        {
            throw new GatewayException(Status409Conflict, $"Two files of the form give the key {key[prefix.Length..]}. Rename one.");
        }
    }
}

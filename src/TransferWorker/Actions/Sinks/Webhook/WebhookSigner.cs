using System.Globalization;
using System.Net.Http.Headers;
using System.Security.Cryptography;
using System.Text;
using System.Text.Unicode;
using Storage.Common;

namespace TransferWorker.Actions.Sinks.Webhook;

/// <summary>Signs a request as Standard Webhooks asks, once with each secret.</summary>
internal static class WebhookSigner
{
    private const int Base64Length = 44;

    public static void Sign(HttpRequestHeaders headers, string id, DateTimeOffset now, ReadOnlySpan<byte> body, byte[][] secrets)
    {
        var timestamp = now.ToUnixTimeSeconds().ToString(CultureInfo.InvariantCulture);
        Span<byte> start = stackalloc byte[Encoding.UTF8.GetMaxByteCount(id.Length + timestamp.Length + 2)];
        Utf8.TryWrite(start, $"{id}.{timestamp}.", out var startLength);

        var signatures = new TextBuilder(stackalloc char[128]);
        Span<byte> mac = stackalloc byte[HMACSHA256.HashSizeInBytes];
        foreach (var secret in secrets)
        {
            using var hmac = IncrementalHash.CreateHMAC(HashAlgorithmName.SHA256, secret);
            hmac.AppendData(start[..startLength]);
            hmac.AppendData(body);
            hmac.GetHashAndReset(mac);
            signatures.Append(signatures.Length == 0 ? "v1," : " v1,");
            Convert.TryToBase64Chars(mac, signatures.Reserve(Base64Length), out var written);
            signatures.Length += written;
        }

        headers.TryAddWithoutValidation("webhook-id", id);
        headers.TryAddWithoutValidation("webhook-timestamp", timestamp);
        headers.TryAddWithoutValidation("webhook-signature", signatures.ToString());
        signatures.Dispose();
    }
}

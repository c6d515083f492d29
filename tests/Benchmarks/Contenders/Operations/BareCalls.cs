using System.Buffers.Binary;
using System.IO.Hashing;
using System.Net;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Text;
using Benchmarks.Contenders.Data;

namespace Benchmarks.Contenders.Operations;

/// <summary>The worker's requests with every string made beforehand, so that what remains is SocketsHttpHandler's own cost.</summary>
internal static class BareCalls
{
    private const int BlockSize = 64 << 10;

    public static readonly HttpMessageInvoker Invoker = new(new SocketsHttpHandler { AllowAutoRedirect = false, UseCookies = false, ActivityHeadersPropagator = null });

    // The worker's requests can be cancelled, and registering for that allocates.
    public static readonly CancellationTokenSource NeverCancelled = new();

    private static readonly UriCreationOptions Verbatim = new() { DangerousDisablePathAndQueryCanonicalization = true };

    public static Operation Put(Order order)
    {
        var urls = Array.ConvertAll(order.Keys, key => $"{order.S3Url}/{Order.Bucket}/{key}");
        var headers = urls.Select((url, number) => SignPut(new Uri(url), Noise.Slice(number, 0, order.Size))).ToArray();
        return [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] async ValueTask (number) =>
        {
            var request = new HttpRequestMessage(HttpMethod.Put, new Uri(urls[number], Verbatim)) { Content = new BlockContent(Noise.Slice(number, 0, order.Size)) };
            foreach (var (name, value) in headers[number])
            {
                _ = request.Headers.TryAddWithoutValidation(name, value) || request.Content.Headers.TryAddWithoutValidation(name, value);
            }

            using var response = await Invoker.SendAsync(request, NeverCancelled.Token);
            response.EnsureSuccessStatusCode();
        };
    }

    public static Operation Get(Order order)
    {
        // All calls share it, as nothing reads what lands there.
        var discarded = new byte[BlockSize];
        return [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] async ValueTask (_) =>
        {
            var request = new HttpRequestMessage(HttpMethod.Get, new Uri(order.Source, Verbatim));
            request.Headers.TryAddWithoutValidation("User-Agent", "transfer-worker");
            request.Headers.TryAddWithoutValidation("Accept", "*/*");
            request.Headers.TryAddWithoutValidation("Accept-Encoding", "identity");
            using var response = await Invoker.SendAsync(request, NeverCancelled.Token);
            var (body, length) = (response.EnsureSuccessStatusCode().Content.ReadAsStream(), 0);
            while (await body.ReadAsync(discarded, NeverCancelled.Token) is > 0 and var read)
            {
                length += read;
            }

            ArgumentOutOfRangeException.ThrowIfNotEqual(length, order.Size);
        };
    }

    private static (string Name, string Value)[] SignPut(Uri url, ReadOnlySpan<byte> body)
    {
        const string Unsigned = "UNSIGNED-PAYLOAD";
        var (time, crc) = ($"{DateTime.UtcNow:yyyyMMdd'T'HHmmss'Z'}", new byte[sizeof(uint)]);
        BinaryPrimitives.WriteUInt32BigEndian(crc, Crc32.HashToUInt32(body));
        (string Name, string Value)[] signed =
        [
            ("content-type", "application/octet-stream"), ("host", url.Authority), ("x-amz-checksum-crc32", Convert.ToBase64String(crc)),
            ("x-amz-content-sha256", Unsigned), ("x-amz-date", time),
        ];
        var (names, scope) = (string.Join(';', signed.Select(header => header.Name)), $"{time[..8]}/{Order.Region}/s3/aws4_request");
        var canonical = $"PUT\n{url.AbsolutePath}\n\n{string.Concat(signed.Select(header => $"{header.Name}:{header.Value}\n"))}\n{names}\n{Unsigned}";
        var toSign = $"AWS4-HMAC-SHA256\n{time}\n{scope}\n{Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(canonical)))}";
        var signature = scope.Split('/').Append(toSign).Aggregate(Encoding.UTF8.GetBytes("AWS4" + Order.SecretKey), (key, text) => HMACSHA256.HashData(key, Encoding.UTF8.GetBytes(text)));
        var authorization = $"AWS4-HMAC-SHA256 Credential={Order.AccessKey}/{scope}, SignedHeaders={names}, Signature={Convert.ToHexStringLower(signature)}";
        return [("Authorization", authorization), .. signed.Where(header => header.Name != "host")];
    }

    private sealed class BlockContent(ReadOnlyMemory<byte> body) : HttpContent
    {
        protected override async Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken)
        {
            for (var at = 0; at < body.Length; at += BlockSize)
            {
                await stream.WriteAsync(body.Slice(at, Math.Min(BlockSize, body.Length - at)), cancellationToken);
            }
        }

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) => SerializeToStreamAsync(stream, context, default);

        protected override bool TryComputeLength(out long length)
        {
            length = body.Length;
            return true;
        }
    }
}

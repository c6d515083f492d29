using System.IO.Compression;
using System.IO.Hashing;
using System.Text;

namespace Benchmarks.Contenders.Data;

/// <summary>Generated CloudFront logs with all 33 columns.</summary>
public static class AccessLogs
{
    private const string Header = "#Version: 1.0\n#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query "
        + "cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol ssl-cipher x-edge-response-result-type "
        + "cs-protocol-version fle-status fle-encrypted-fields c-port time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len sc-range-start sc-range-end\n";

    private static readonly string[] Agents =
    [
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
        "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1",
        "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    ];

    /// <summary>A file's name is the checksum of the documents that its date, time and user agent should give.</summary>
    public static void Write(string folder, int seed, int rows, bool isGzipped)
    {
        var (random, expected, draft) = (new Random(seed), new XxHash3(), Path.Join(folder, "draft"));
        using (var log = new StreamWriter(isGzipped ? new GZipStream(File.Create(draft), CompressionLevel.Optimal) : File.Create(draft)))
        {
            log.Write(Header);
            for (var row = 0; row < rows; row++)
            {
                var (time, agent, size) = (new DateTime(2026, 1, 1).AddSeconds((seed * 3600) + (row / 3)), Agents[random.Next(Agents.Length)], random.Next(1_000_000));
                expected.Append(Encoding.UTF8.GetBytes($$"""{"@timestamp":"{{time:s}}Z","cs_user_agent":"{{agent}}"}"""));
                log.Write(
                    $"{time:yyyy-MM-dd\tHH:mm:ss}\tFRA56-P{random.Next(9)}\t{size + 400}\t192.0.2.{random.Next(256)}\tGET\td111111abcdef8.cloudfront.net\t/images/{random.Next(50_000)}.jpg\t200\t"
                    + $"https://www.example.com/\t{agent.Replace(" ", "%20")}\t-\t-\tHit\t{random.GetHexString(54)}==\twww.example.com\thttps\t{random.Next(900)}\t0.00{random.Next(9)}\t-\t"
                    + $"TLSv1.3\tTLS_AES_128_GCM_SHA256\tHit\tHTTP/2.0\t-\t-\t{random.Next(65_000)}\t0.001\tHit\timage/jpeg\t{size}\t-\t-\n");
            }
        }

        File.Move(draft, Path.Join(folder, $"{expected.GetCurrentHashAsUInt64()}.{(isGzipped ? "gz" : "log")}"));
    }
}

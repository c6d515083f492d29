using System.IO.Compression;
using System.Text;

namespace Testing.Worker;

/// <summary>Made-up access logs. Row <c>n</c> asks for <c>/page/n</c>, a minute after the one before, and every tenth gets a 404.</summary>
public static class CloudFrontLogs
{
    public const string Header = "#Version: 1.0\n#Fields: date time c-ip cs-uri-stem sc-status cs(User-Agent) x-edge-request-id time-taken cs(Referer)\n";

    public static string Row(int number) =>
        $"{new DateTime(2026, 1, 1).AddMinutes(number):yyyy-MM-dd\tHH:mm:ss}\t2001:db8::{number % 9999}\t/page/{number}\t{(number % 10 == 0 ? 404 : 200)}\tAgent/1.0%20(caf%C3%A9)\tid{number}==\t0.010\t-\n";

    public static string Log(int first, int count) => Header + string.Concat(Enumerable.Range(first, count).Select(Row));

    public static byte[] Gzip(string text) => Gzip(Encoding.UTF8.GetBytes(text));

    public static byte[] Gzip(byte[] bytes)
    {
        using var packed = new MemoryStream();
        using (var gzip = new GZipStream(packed, CompressionLevel.Fastest))
        {
            gzip.Write(bytes);
        }

        return packed.ToArray();
    }
}

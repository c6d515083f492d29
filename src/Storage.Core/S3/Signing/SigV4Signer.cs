using System.Buffers;
using System.Globalization;
using System.Security.Cryptography;
using System.Text;
using Storage.Common;

namespace Storage.Core.S3.Signing;

/// <summary>AWS Signature Version 4 for one region and service. Safe to share between threads.</summary>
internal sealed class SigV4Signer(string region, string service)
{
    public const string UnsignedPayload = "UNSIGNED-PAYLOAD";
    public const string EmptyPayload = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

    private const string Algorithm = "AWS4-HMAC-SHA256";
    private const int StackLimit = 2048;

    private SigningKey? _key;
    private Timestamp? _timestamp;

    /// <summary>Adds the date and session token to the request's headers, and writes its Authorization value.</summary>
    public void Authorize(scoped in SignableRequest request, S3Credentials credentials, DateTime utcNow, ref TextBuilder authorization)
    {
        var (key, timestamp) = (KeyFor(credentials, utcNow), TimestampFor(utcNow));
        request.Headers.Set("x-amz-date", timestamp);
        request.Headers.Set("x-amz-security-token", credentials.SessionToken);

        authorization.Append(Algorithm + " Credential=");
        authorization.Append(credentials.AccessKeyId);
        authorization.Append('/');
        authorization.Append(key.Scope);
        authorization.Append(", SignedHeaders=");
        AppendHeaderNames(ref authorization, request.Headers);
        authorization.Append(", Signature=");
        AppendSignature(ref authorization, request, key, timestamp);
    }

    /// <summary>Adds the parameters of a presigned URL to the request's query, the signature among them.</summary>
    public void Presign(scoped in SignableRequest request, S3Credentials credentials, DateTime utcNow, TimeSpan lifetime)
    {
        var (key, timestamp) = (KeyFor(credentials, utcNow), TimestampFor(utcNow));
        var text = new TextBuilder(stackalloc char[256]);
        AppendHeaderNames(ref text, request.Headers);
        request.Query.Add("X-Amz-Algorithm", Algorithm);
        request.Query.Add("X-Amz-Credential", $"{credentials.AccessKeyId}/{key.Scope}");
        request.Query.Add("X-Amz-Date", timestamp);
        request.Query.Add("X-Amz-Expires", ((long)lifetime.TotalSeconds).ToString(CultureInfo.InvariantCulture));
        request.Query.Add("X-Amz-Security-Token", credentials.SessionToken);
        request.Query.Add("X-Amz-SignedHeaders", text.ToString());

        text.Length = 0;
        AppendSignature(ref text, request, key, timestamp);
        request.Query.Add("X-Amz-Signature", text.ToString());
        text.Dispose();
    }

    private static void AppendSignature(ref TextBuilder destination, scoped in SignableRequest request, SigningKey key, string timestamp)
    {
        var text = new TextBuilder(stackalloc char[1024]);
        Span<byte> hash = stackalloc byte[SHA256.HashSizeInBytes];
        AppendCanonicalRequest(ref text, request);
        Hash(text.Text, key: null, hash);

        text.Length = 0;
        text.Append(Algorithm + "\n");
        text.Append(timestamp);
        text.Append('\n');
        text.Append(key.Scope);
        text.Append('\n');
        AppendHex(ref text, hash);
        Hash(text.Text, key, hash);

        AppendHex(ref destination, hash);
        text.Dispose();
    }

    private static void AppendCanonicalRequest(ref TextBuilder text, scoped in SignableRequest request)
    {
        text.Append(request.Method);
        text.Append('\n');
        text.Append(request.Path);
        text.Append('\n');
        UriText.AppendQuery(ref text, request.Query);

        string? previous = null;
        foreach (var (name, value) in request.Headers.Sorted)
        {
            if (name == previous)
            {
                text.Append(',');
            }
            else
            {
                text.Append('\n');
                text.Append(previous = name);
                text.Append(':');
            }

            AppendWithSingleSpaces(ref text, value);
        }

        text.Append("\n\n");
        AppendHeaderNames(ref text, request.Headers);
        text.Append('\n');
        text.Append(request.PayloadHash);
    }

    private static void AppendHeaderNames(ref TextBuilder text, HeaderList headers)
    {
        string? previous = null;
        foreach (var (name, _) in headers.Sorted)
        {
            if (name != previous)
            {
                text.Append(previous is null ? "" : ";");
                text.Append(previous = name);
            }
        }
    }

    private static void AppendWithSingleSpaces(ref TextBuilder text, scoped ReadOnlySpan<char> value)
    {
        value = value.Trim();
        int space;
        while ((space = value.IndexOfAny(' ', '\t', '\n')) >= 0)
        {
            text.Append(value[..space]);
            text.Append(' ');
            value = value[space..].TrimStart();
        }

        text.Append(value);
    }

    private static void AppendHex(ref TextBuilder text, scoped ReadOnlySpan<byte> hash)
    {
        Convert.TryToHexStringLower(hash, text.Reserve(hash.Length * 2), out var written);
        text.Length += written;
    }

    private static void Hash(ReadOnlySpan<char> text, SigningKey? key, Span<byte> hash)
    {
        var length = Encoding.UTF8.GetByteCount(text);
        var rented = length > StackLimit ? ArrayPool<byte>.Shared.Rent(length) : null;
        var utf8 = rented is null ? stackalloc byte[length] : rented.AsSpan(0, length);
        Encoding.UTF8.GetBytes(text, utf8);
        _ = key is null ? SHA256.HashData(utf8, hash) : HMACSHA256.HashData(key.Bytes, utf8, hash);
        if (rented is not null)
        {
            ArrayPool<byte>.Shared.Return(rented);
        }
    }

    private SigningKey KeyFor(S3Credentials credentials, DateTime utcNow) =>
        _key is { } key && key.IsFor(credentials, utcNow) ? key : _key = new SigningKey(credentials, utcNow, region, service);

    private string TimestampFor(DateTime utcNow)
    {
        var second = utcNow.Ticks / TimeSpan.TicksPerSecond;
        var timestamp = _timestamp;
        if (timestamp?.Second != second)
        {
            _timestamp = timestamp = new Timestamp(second, utcNow.ToString("yyyyMMddTHHmmssZ", CultureInfo.InvariantCulture));
        }

        return timestamp.Text;
    }

    private sealed record Timestamp(long Second, string Text);
}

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
    private const int MaxStackBytes = 2048;

    // Caches without a lock: both are immutable, and a thread that loses a race only computes one again.
    private SigningKey? _key;
    private Timestamp? _timestamp;

    /// <summary>Adds the date and session token to the request's headers, and writes its Authorization value.</summary>
    public void Authorize(scoped in SignableRequest request, S3Credentials credentials, DateTime utcNow, ref TextBuilder authorization)
    {
        var key = KeyFor(credentials, utcNow);
        var timestamp = TimestampFor(utcNow);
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
        var key = KeyFor(credentials, utcNow);
        var timestamp = TimestampFor(utcNow);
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
                text.Append(name);
                text.Append(':');
                previous = name;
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
            if (name == previous)
            {
                continue;
            }

            if (previous is not null)
            {
                text.Append(';');
            }

            text.Append(name);
            previous = name;
        }
    }

    private static void AppendWithSingleSpaces(ref TextBuilder text, scoped ReadOnlySpan<char> value)
    {
        value = value.Trim();
        var space = IndexOfSpace(value);
        while (space >= 0)
        {
            text.Append(value[..space]);
            text.Append(' ');
            value = value[space..].TrimStart();
            space = IndexOfSpace(value);
        }

        text.Append(value);
    }

    private static int IndexOfSpace(ReadOnlySpan<char> value) => value.IndexOfAny(' ', '\t', '\n');

    private static void AppendHex(ref TextBuilder text, scoped ReadOnlySpan<byte> hash)
    {
        Convert.TryToHexStringLower(hash, text.Reserve(hash.Length * 2), out var written);
        text.Length += written;
    }

    /// <summary>The SHA-256 of the text in UTF-8, or its HMAC if there is a key.</summary>
    private static void Hash(ReadOnlySpan<char> text, SigningKey? key, Span<byte> hash)
    {
        var length = Encoding.UTF8.GetByteCount(text);
        var rented = length > MaxStackBytes ? ArrayPool<byte>.Shared.Rent(length) : null;
        var utf8 = rented is null ? stackalloc byte[length] : rented.AsSpan(0, length);
        Encoding.UTF8.GetBytes(text, utf8);
        if (key is null)
        {
            SHA256.HashData(utf8, hash);
        }
        else
        {
            HMACSHA256.HashData(key.Bytes, utf8, hash);
        }

        if (rented is not null)
        {
            ArrayPool<byte>.Shared.Return(rented);
        }
    }

    private SigningKey KeyFor(S3Credentials credentials, DateTime utcNow)
    {
        var key = _key;
        if (key is null || !key.IsFor(credentials, utcNow))
        {
            key = new SigningKey(credentials, utcNow, region, service);
            _key = key;
        }

        return key;
    }

    private string TimestampFor(DateTime utcNow)
    {
        var second = utcNow.Ticks / TimeSpan.TicksPerSecond;
        var timestamp = _timestamp;
        if (timestamp?.Second != second)
        {
            timestamp = new Timestamp(second, utcNow.ToString("yyyyMMddTHHmmssZ", CultureInfo.InvariantCulture));
            _timestamp = timestamp;
        }

        return timestamp.Text;
    }

    private sealed record Timestamp(long Second, string Text);
}

using System.Security.Cryptography;
using System.Text;
using Amazon.S3;
using Amazon.S3.Transfer;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Benchmarks.Contenders.Workers;

/// <summary>The usual document service, written well: one shared client, and streams wherever the framework gives one. It has no metrics.</summary>
public static class ConventionalGateway
{
    public const string UrlPrefix = "listening ";
    public const string Token = "the-benchmarks-own-token";

    private const long LargestBody = 2L << 30;

    internal static async Task RunAsync(Order order)
    {
        using var s3 = SdkClients.S3(order);
        using var transfers = SdkClients.Transfers(s3);
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.SetMinimumLevel(LogLevel.Warning);
        builder.WebHost.UseUrls("http://127.0.0.1:0").ConfigureKestrel(kestrel => kestrel.Limits.MaxRequestBodySize = LargestBody);
        builder.Services.Configure<FormOptions>(forms => forms.MultipartBodyLengthLimit = LargestBody);
        await using var app = builder.Build();

        var authorization = Encoding.UTF8.GetBytes($"Bearer {Token}");
        app.Use((context, next) => CryptographicOperations.FixedTimeEquals(Encoding.UTF8.GetBytes(context.Request.Headers.Authorization.ToString()), authorization)
            ? next(context)
            : Results.Unauthorized().ExecuteAsync(context));

        app.MapPost("/files/bench", context => UploadAsync(context, transfers));
        app.MapGet("/files/bench/{key}", context => DownloadAsync(context, s3));

        // For the harness.
        app.MapGet("/heap", context => context.Response.WriteAsJsonAsync(HeapReport.Start(), HarnessJson.Default.HeapReport));

        await app.StartAsync();
        Console.WriteLine(UrlPrefix + app.Urls.First());
        await app.WaitForShutdownAsync();
    }

    private static async Task UploadAsync(HttpContext context, TransferUtility transfers)
    {
        // The framework puts the file in a temporary one, so the stream seeks and the SDK need not buffer it.
        var form = await context.Request.ReadFormAsync(context.RequestAborted);
        var file = form.Files.Single();
        await using var content = file.OpenReadStream();
        var upload = SdkClients.Upload(Path.GetFileName(file.FileName));
        upload.InputStream = content;
        upload.ContentType = file.ContentType;
        await transfers.UploadAsync(upload, context.RequestAborted);

        context.Response.StatusCode = StatusCodes.Status201Created;
        context.Response.Headers.Location = $"/files/bench/{Uri.EscapeDataString(upload.Key)}";
        await context.Response.WriteAsJsonAsync(new StoredFile(upload.Key, file.Length), MessageJson.Default.StoredFile);
    }

    private static async Task DownloadAsync(HttpContext context, AmazonS3Client s3)
    {
        var key = (string)context.Request.RouteValues["key"]!;
        using var stored = await s3.GetObjectAsync(Order.Bucket, key, context.RequestAborted);
        context.Response.ContentLength = stored.ContentLength;
        context.Response.Headers.ETag = stored.ETag;
        await Results.Stream(stored.ResponseStream, stored.Headers.ContentType, key).ExecuteAsync(context);
    }
}

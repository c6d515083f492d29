using System.Security.Cryptography;
using System.Text;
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

        // The framework has put the file in a temporary one by now, so the stream seeks and the SDK need not buffer it.
        app.MapPost("/files/bench", async (IFormFile file, CancellationToken aborted) =>
        {
            await using var content = file.OpenReadStream();
            var upload = SdkClients.Upload(Path.GetFileName(file.FileName));
            (upload.InputStream, upload.ContentType) = (content, file.ContentType);
            await transfers.UploadAsync(upload, aborted);
            return Results.Created($"/files/bench/{Uri.EscapeDataString(upload.Key)}", new { upload.Key, Size = file.Length });
        }).DisableAntiforgery();

        app.MapGet("/files/bench/{key}", async (string key, HttpResponse response, CancellationToken aborted) =>
        {
            var stored = await s3.GetObjectAsync(Order.Bucket, key, aborted);
            response.RegisterForDispose(stored);
            (response.ContentLength, response.Headers.ETag) = (stored.ContentLength, stored.ETag);
            return Results.Stream(stored.ResponseStream, stored.Headers.ContentType, key);
        });

        // For the harness.
        app.MapGet("/heap", HeapReport.Start);

        await app.StartAsync();
        Console.WriteLine(UrlPrefix + app.Urls.First());
        await app.WaitForShutdownAsync();
    }
}

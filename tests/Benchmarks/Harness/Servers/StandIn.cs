using System.Buffers;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Security.Cryptography;
using System.Text.Json;
using Microsoft.AspNetCore.Http;

namespace Benchmarks.Servers;

/// <summary>
/// The least that passes for S3 and SQS, for rates that MinIO and the emulator cannot reach. It checks no signature, keeps
/// each object's size and MD5, and holds every reply back for a set time.
/// </summary>
internal sealed class StandIn : IBackend, IAsyncDisposable
{
    public static readonly Metric SteadyRate = new("Steady rate a second", Unit.Count);
    public static readonly Metric Latency = new("Latency added", Unit.Seconds);
    public static readonly Metric OwnCpu = new("The stand-in's CPU each", Unit.Seconds);

    private readonly ConcurrentDictionary<string, (long Size, string ETag)> _objects = [];
    private readonly ConcurrentQueue<(long At, TimeSpan Took)> _puts = [];
    private readonly StandInQueue _queue;
    private readonly DelayLine _delay;
    private readonly LoopbackServer _server;

    private StandIn(Job job, TimeSpan delay) => (_queue, _delay, _server) = (new(job.Messages), new(delay), new(AnswerAsync));

    public string S3Url => _server.Url;

    public string QueueUrl => $"{_server.Url}/000000000000/bench";

    public static async Task<Sample> RunAsync(OurWorker worker, Job job, TimeSpan delay)
    {
        await using var standIn = new StandIn(job, delay);

        // Now, and not while replies are due.
        GC.Collect();
        var cpuBefore = Environment.CpuUsage.TotalTime;
        var sample = await worker.DrainAsync(job, standIn);
        sample[OwnCpu] = (Environment.CpuUsage.TotalTime - cpuBefore).TotalSeconds / job.Count;
        new StoredObjects(standIn._objects).Check(job.Objects);

        // The first fifth is the ramp up, and in the last tenth the queue runs dry.
        var (first, last) = (job.Count / 5, job.Count * 9 / 10);
        var (from, to) = (standIn._queue.DeletedAt[first], standIn._queue.DeletedAt[last]);
        sample[SteadyRate] = (last - first) / Stopwatch.GetElapsedTime(from, to).TotalSeconds;
        sample[Latency] = standIn._puts.Where(put => put.At >= from && put.At <= to).Select(put => put.Took.TotalSeconds).DefaultIfEmpty(double.NaN).Average();
        return sample.Each(job.Count);
    }

    public Task<int> CountMessagesAsync() => Task.FromResult(_queue.Count);

    public async ValueTask DisposeAsync()
    {
        await _server.DisposeAsync();
        _delay.Dispose();
    }

    private async Task AnswerAsync(HttpContext context)
    {
        var (arrived, length) = (Stopwatch.GetTimestamp(), (int)context.Request.ContentLength!);
        var buffer = ArrayPool<byte>.Shared.Rent(length);
        var body = buffer.AsMemory(0, length);
        await context.Request.Body.ReadExactlyAsync(body);
        await (HttpMethods.IsPut(context.Request.Method) ? PutAsync(context, body, arrived) : CallQueueAsync(context, body, arrived));
        ArrayPool<byte>.Shared.Return(buffer);
    }

    private async Task PutAsync(HttpContext context, ReadOnlyMemory<byte> body, long arrived)
    {
        var tag = $"\"{Convert.ToHexStringLower(CryptographicOperations.HashData(HashAlgorithmName.MD5, body.Span))}\"";
        _objects[context.Request.Path.Value![$"/{Order.Bucket}/".Length..]] = (body.Length, tag);
        (context.Response.Headers.ETag, context.Response.ContentLength) = (tag, 0);
        await _delay.WaitAsync(arrived);
        _puts.Enqueue((arrived, Stopwatch.GetElapsedTime(arrived)));
    }

    private async Task CallQueueAsync(HttpContext context, ReadOnlyMemory<byte> body, long arrived)
    {
        using var request = JsonDocument.Parse(body);
        var reply = new ArrayBufferWriter<byte>();
        using (var writer = new Utf8JsonWriter(reply))
        {
            await _queue.AnswerAsync(context.Request.Headers["X-Amz-Target"], request.RootElement, writer);
        }

        (context.Response.ContentType, context.Response.ContentLength) = ("application/x-amz-json-1.0", reply.WrittenCount);
        await _delay.WaitAsync(arrived);
        await context.Response.Body.WriteAsync(reply.WrittenMemory);
    }
}

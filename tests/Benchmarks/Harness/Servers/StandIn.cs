using System.Buffers;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO.Pipelines;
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
    public const string Description = "S3 and SQS are a minimal stand-in over plain HTTP, which checks every object's size and MD5.";

    public static readonly Metric SteadyRate = new("Steady rate a second", Unit.Count);
    public static readonly Metric Latency = new("Latency added", Unit.Seconds);
    public static readonly Metric OwnCpu = new("The stand-in's CPU each", Unit.Seconds);

    // OpenSSL takes longer to set a hash up than to run it over 1 KB.
    [ThreadStatic]
    private static IncrementalHash? s_md5;

    private readonly Job _job;
    private readonly ConcurrentDictionary<string, (long Size, string ETag)> _objects;
    private readonly ConcurrentQueue<(long At, TimeSpan Took)> _puts = [];
    private readonly StandInQueues _queues;
    private readonly DelayLine _delay;
    private readonly LoopbackServer _server;
    private int _queueCalls;

    /// <summary>Its queues are empty until <see cref="Send"/>.</summary>
    public StandIn(Job job, int queues = 1, TimeSpan delay = default)
    {
        _job = job;
        _objects = new(Environment.ProcessorCount, capacity: 2 * job.Count);
        _queues = new StandInQueues(job.Messages, queues);
        _delay = new DelayLine(delay);
        _server = new LoopbackServer(AnswerAsync);
        QueueUrls = [.. Enumerable.Range(0, queues).Select(number => $"{_server.Url}/000000000000/bench-{number}")];
    }

    public string S3Url => _server.Url;

    public IReadOnlyList<string> QueueUrls { get; }

    /// <summary>If set, it gets each object's bytes.</summary>
    public ConcurrentDictionary<string, byte[]>? Contents { get; init; }

    public int QueueCalls => _queueCalls;

    public static Task<Sample> RunAsync(OurWorker worker, Job job, TimeSpan delay) => RunAsync(job, backend => worker.DrainAsync(job, backend), delay);

    /// <summary>Gives a contender a full queue, and afterwards checks what it stored.</summary>
    public static async Task<Sample> RunAsync(Job job, Func<IBackend, Task<Sample>> run, TimeSpan delay)
    {
        await using var standIn = new StandIn(job, delay: delay);
        standIn.Send(job.Count);

        // Now, and not while replies are due.
        GC.Collect();
        var cpuBefore = Environment.CpuUsage.TotalTime;
        var sample = await run(standIn);
        sample[OwnCpu] = (Environment.CpuUsage.TotalTime - cpuBefore).TotalSeconds / job.Count;
        standIn.Check();

        // The first fifth is the ramp up, and in the last tenth the queue runs dry.
        var (first, last) = (job.Count / 5, job.Count * 9 / 10);
        var (from, to) = (standIn._queues.DeletedAt[first], standIn._queues.DeletedAt[last]);
        sample[SteadyRate] = (last - first) / Stopwatch.GetElapsedTime(from, to).TotalSeconds;
        sample[Latency] = standIn._puts.Where(put => put.At >= from && put.At <= to).Select(put => put.Took.TotalSeconds).DefaultIfEmpty(double.NaN).Average();
        return sample.Each(job.Count);
    }

    /// <summary>Sends the job's next messages.</summary>
    public void Send(int count) => _queues.Send(count);

    /// <summary>Throws unless the job's objects are stored, and no others.</summary>
    public void Check() => new StoredObjects(_objects).Check(_job.Objects);

    public Task<int> CountMessagesAsync() => Task.FromResult(_queues.Count);

    public async ValueTask DisposeAsync()
    {
        await _server.DisposeAsync();
        _delay.Dispose();
    }

    private static async ValueTask<ReadOnlySequence<byte>> ReadToEndAsync(PipeReader reader)
    {
        while (true)
        {
            var read = await reader.ReadAsync();
            if (read.IsCompleted)
            {
                return read.Buffer;
            }

            reader.AdvanceTo(read.Buffer.Start, read.Buffer.End);
        }
    }

    private static string ComputeETag(ReadOnlySequence<byte> body)
    {
        s_md5 ??= IncrementalHash.CreateHash(HashAlgorithmName.MD5);
        foreach (var segment in body)
        {
            s_md5.AppendData(segment.Span);
        }

        return $"\"{Convert.ToHexStringLower(s_md5.GetHashAndReset())}\"";
    }

    private async Task AnswerAsync(HttpContext context)
    {
        var arrived = Stopwatch.GetTimestamp();
        var body = await ReadToEndAsync(context.Request.BodyReader);
        var isPut = HttpMethods.IsPut(context.Request.Method);
        if (isPut)
        {
            Store(context, body);
        }
        else
        {
            await CallQueueAsync(context, body);
        }

        // The reply is sent when this method ends.
        context.Request.BodyReader.AdvanceTo(body.End);
        await _delay.WaitAsync(arrived);
        if (isPut)
        {
            _puts.Enqueue((arrived, Stopwatch.GetElapsedTime(arrived)));
        }
    }

    private void Store(HttpContext context, ReadOnlySequence<byte> body)
    {
        var tag = ComputeETag(body);
        var key = context.Request.Path.Value![$"/{Order.Bucket}/".Length..];
        _objects[key] = (body.Length, tag);
        Contents?[key] = body.ToArray();
        context.Response.Headers.ETag = tag;
        context.Response.ContentLength = 0;
    }

    private async ValueTask CallQueueAsync(HttpContext context, ReadOnlySequence<byte> body)
    {
        Interlocked.Increment(ref _queueCalls);
        using var request = JsonDocument.Parse(body);
        var reply = await _queues.AnswerAsync(context.Request.Headers["X-Amz-Target"], request.RootElement);
        context.Response.ContentType = "application/x-amz-json-1.0";
        context.Response.ContentLength = reply.Sum(piece => piece.Length);

        // This writes the head without sending it. Kestrel would otherwise copy the body once more, to put the head first.
        await context.Response.StartAsync();
        foreach (var piece in reply)
        {
            context.Response.BodyWriter.Write(piece);
        }
    }
}

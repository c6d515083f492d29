using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Pipeline;

namespace TransferWorker.Tests.Hosting;

/// <summary>A bug in a background task is logged, stops the worker in good order, and shows in its status.</summary>
public sealed class CrashTests : Rig
{
    public CrashTests() => ConfigureRoute("Action: archive, Destination: ./store, Key: '{id}', MaxAttempts: 1", "ShutdownGrace: 0s");

    [Fact]
    public async Task A_crash_in_a_hosted_service_ends_the_run()
    {
        var command = Start("run", configure: services => services.AddHostedService<CrashingService>());

        await AssertCrashedAsync(command);
    }

    // Each event is logged by another of the pipeline's tasks, outside any handling of a message's own failure.
    [Theory]
    [InlineData("DeadLettered", """{"other":1}""")]
    [InlineData("Completed", """{"id":1}""")]
    public async Task A_crash_in_the_pipeline_ends_the_run_and_leaves_the_message_in_its_queue(string loggedEvent, string body)
    {
        Variables["LogLevel"] = "debug";
        await RunAsync("send --route r", input: body);

        var command = Start("run", configure: services =>
        {
            services.AddSingleton<ILogger<TransferPipeline>>(new CrashingLogger(loggedEvent));

            // The task that crashes never returns its message's memory, which an audit would report.
            services.AddSingleton(_ => new MessageMemory(3 << 20));
        });

        await AssertCrashedAsync(command);
        Assert.Single(Directory.GetFiles(Folder["queue"], "*.msg"));
    }

    private static async Task AssertCrashedAsync(RunningCommand command)
    {
        Assert.Equal(1, await command.Status);
        var crash = Assert.Single(LogLines.Events(command.Output.Split('\n'), "Crashed"));
        Assert.Equal("error", crash.GetProperty("level").GetString());
        Assert.Contains("A planted bug.", crash.GetProperty("message").GetString());
        Assert.Single(LogLines.Events(command.Output.Split('\n'), "Summary"));
    }

    private sealed class CrashingService : BackgroundService
    {
        protected override Task ExecuteAsync(CancellationToken stoppingToken) => throw new InvalidOperationException("A planted bug.");
    }

    private sealed class CrashingLogger(string loggedEvent) : ILogger<TransferPipeline>
    {
        public bool IsEnabled(LogLevel logLevel) => true;

        public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter)
        {
            if (eventId.Name == loggedEvent)
            {
                throw new InvalidOperationException("A planted bug.");
            }
        }

        public IDisposable? BeginScope<TState>(TState state)
            where TState : notnull => null;
    }
}

using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Pipeline.Stages;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>A sink that finishes after its worker has gone on, in simulated time.</summary>
public sealed class HoldTests
{
    private readonly World _world = new();
    private readonly SimulatedRoute _route = new("main");

    private SimulatedTime Time => _world.Time;

    [Fact]
    public void A_held_message_frees_its_worker_stays_hidden_and_is_deleted_only_after_its_hold() => _world.Run(async () =>
    {
        var held = _route.Send(20, _ => new Job { HoldSeconds = 600 });
        var quick = _route.Send(new Job());
        _world.Start(workers: 1, _route);

        await Time.Sleep(590);
        Assert.True(quick.IsDeleted);
        Assert.All(held, job => Assert.Equal((1, 0, false), (job.Runs, job.AfterStepRuns, job.IsDeleted)));

        await Time.Sleep(20);
        Assert.All(held, job => Assert.Equal((1, 1, true), (job.ReceivedAt.Count, job.AfterStepRuns, job.IsDeleted)));
    });

    [Fact]
    public void Holds_do_not_let_a_replica_take_the_whole_queue() => _world.Run(async () =>
    {
        var jobs = _route.Send(500, _ => new Job { HoldSeconds = 600 });
        _world.Start(workers: 2, _route);

        await Time.Sleep(300);

        Assert.InRange(jobs.Count(job => job.ReceivedAt.Count > 0), 50, 60);
    });

    [Fact]
    public void A_hold_that_fails_fails_its_message_and_runs_no_after_step() => _world.Run(async () =>
    {
        var job = _route.Send(new Job { HoldSeconds = 5, Items = 3, Fails = FailureKind.Permanent });
        _world.Start(workers: 2, _route);

        await Time.Until(() => job.IsDeleted);

        Assert.Equal(("source/rejected on route main: The job fails.", 2, 0), (job.DeadLetterReason, job.StoredItems.Count, job.AfterStepRuns));
    });

    [Fact]
    public void An_outage_in_a_hold_pauses_the_route() => _world.Run(async () =>
    {
        _route.IsDestinationDown = true;
        var job = _route.Send(new Job { HoldSeconds = 1 });
        var pipeline = _world.Start(workers: 2, _route).Pipeline;

        await Time.Sleep(5);

        Assert.Equal(["main: paused until its destination takes writes"], Health.ReadinessProblems(pipeline));
        Assert.Null(job.DeadLetterReason);
    });

    [Fact]
    public void A_FIFO_group_waits_for_a_hold() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("fifo") { IsFifo = true };
        var jobs = route.Send(2, i => new Job { Group = "g", HoldSeconds = i == 0 ? 100 : null });
        _world.Start(workers: 4, route);

        await Time.Until(() => route.InQueue.Count == 0);

        Assert.Equal(jobs, route.Writes);
    });

    [Fact]
    public void A_stop_waits_for_the_holds_that_fit_its_grace_and_hands_back_the_rest() => _world.Run(async () =>
    {
        var (quick, slow) = (_route.Send(new Job { HoldSeconds = 10 }), _route.Send(new Job { HoldSeconds = 100 }));
        var replica = _world.Start(workers: 2, _route);
        await Time.Sleep(1);

        await replica.StopAsync();

        Assert.True(quick.IsDeleted);
        Assert.Equal((null, true), (slow.StoredAt, slow.HiddenUntil <= Time.Now));
        Assert.InRange(Time.Now.TotalSeconds, 21, 21.5);
    });

    [Fact]
    public void Until_empty_waits_for_holds() => _world.Run(async () =>
    {
        var job = _route.Send(new Job { HoldSeconds = 100 });

        await _world.Start(workers: 2, untilEmpty: true, _route).Ended;

        Assert.Equal((true, 1), (job.IsDeleted, job.ReceivedAt.Count));
    });

    [Fact]
    public void A_message_whose_after_step_fails_is_tried_again() => _world.Run(async () =>
    {
        var job = _route.Send(new Job { FailingAfterSteps = 2 });
        _world.Start(workers: 2, _route);

        await Time.Until(() => job.IsDeleted);

        Assert.Equal((3, 3), (job.Runs, job.AfterStepRuns));
    });

    [Fact]
    public void An_outage_decides_among_the_failures_of_several_holds()
    {
        var receipt = new Receipt();

        foreach (var kind in (FailureKind[])[FailureKind.Permanent, FailureKind.Transient, FailureKind.Outage, FailureKind.Deferred])
        {
            receipt.AddHold().Fail(new Failure(kind, Stage.Store, Reason.Unavailable, ""));
        }

        Assert.Equal(FailureKind.Outage, receipt.Failure!.Kind);
    }

    [Fact]
    public async Task An_after_step_can_fail_its_message_by_the_receipt_and_cannot_leave_a_hold()
    {
        var failure = new Failure(FailureKind.Transient, Stage.Store, Reason.Unavailable, "");

        await Assert.ThrowsAsync<TransferException>(() => FinishAsync(receipt => receipt.AddFailure(failure)));
        await Assert.ThrowsAsync<InvalidOperationException>(() => FinishAsync(receipt => receipt.AddHold()));

        static Task FinishAsync(Action<Receipt> step) =>
            new MessageFlow(new Route("r", null!, [], null!, [new AfterStep(step)]), lender: null, TimeProvider.System).FinishAsync(new Receipt(), default).AsTask();
    }

    [Fact]
    public void A_hold_is_released_once()
    {
        var receipt = new Receipt();
        var hold = receipt.AddHold();
        hold.Complete(Completion.Stored(1));

        Assert.Throws<InvalidOperationException>(() => hold.Complete(Completion.Stored(1)));
        Assert.Equal(Completion.Stored(1), receipt.Total);
    }

    private sealed class AfterStep(Action<Receipt> run) : IAfterStep
    {
        public ValueTask RunAsync(Receipt receipt, CancellationToken cancellationToken)
        {
            run(receipt);
            return ValueTask.CompletedTask;
        }
    }
}

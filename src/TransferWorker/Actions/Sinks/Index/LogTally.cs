using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.Sinks.Index;

/// <summary>Accounts for one log's rows. All are counted, and the first of each kind of trouble are logged.</summary>
internal sealed class LogTally(string file, SuspectLogs suspects, RouteMetrics metrics, ILogger log)
{
    private const int MaxLogged = 20;

    private readonly long[] _counts = new long[Enum.GetValues<RowOutcome>().Length];
    private string? _firstRejection;
    private string? _firstMalformed;
    private string? _errorType;
    private bool _hasSeveralErrorTypes;

    private long this[RowOutcome outcome] => Interlocked.Read(ref _counts[(int)outcome]);

    /// <summary>Returns the new total.</summary>
    public long Add(RowOutcome outcome, long count)
    {
        metrics.CountRows(outcome, count);
        return Interlocked.Add(ref _counts[(int)outcome], count);
    }

    public void AddMalformed(long line, string problem)
    {
        var total = Add(RowOutcome.Malformed, 1);
        if (total <= MaxLogged)
        {
            _firstMalformed ??= $"line {line}: {problem}";
            log.MalformedRow(metrics.Route, file, line, problem);
        }
    }

    public void AddRejected(long line, string id, string error)
    {
        var type = error.Split(':')[0];
        var firstType = Interlocked.CompareExchange(ref _errorType, type, comparand: null) ?? type;
        if (type != firstType)
        {
            _hasSeveralErrorTypes = true;
        }

        var total = Add(RowOutcome.Rejected, 1);
        if (total <= MaxLogged)
        {
            // The cluster quotes the value, which may be a viewer's query or cookie.
            var safeError = SafeText.Clean(error.Split("Preview of field's value")[0].TrimEnd());
            _firstRejection ??= $"line {line}, id {id}: {safeError}";
            log.RejectedRow(metrics.Route, file, line, id, safeError);
        }
    }

    /// <summary>Call it once every batch has been answered.</summary>
    public Completion Conclude(long rows, long bytes)
    {
        if (this[RowOutcome.Indexed] > 0)
        {
            suspects.RecordIndexed();
        }

        if (this[RowOutcome.Rejected] > 0)
        {
            throw ExplainRejections(rows);
        }

        if (this[RowOutcome.Malformed] > rows)
        {
            throw TransferException.Permanent(
                Stage.Source, Reason.Unsupported, $"Most rows of {file} are malformed, and {rows} were sent. See {_firstMalformed}");
        }

        if (rows == 0)
        {
            return Completion.Ignored;
        }

        return this[RowOutcome.Indexed] == 0 ? Completion.Skipped : Completion.Stored(bytes);
    }

    private TransferException ExplainRejections(long rows)
    {
        var rejected = this[RowOutcome.Rejected];
        var detail = $"The cluster rejected {rejected} of the {rows} rows of {file}, such as {_firstRejection}";
        var isOneErrorForAll = rejected == rows && !_hasSeveralErrorTypes;
        return isOneErrorForAll && !suspects.IsAtFault(file, rows)
            ? TransferException.Outage(Reason.Rejected, detail)
            : TransferException.Permanent(Stage.Store, Reason.Rejected, detail);
    }
}

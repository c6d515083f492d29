using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.Index;

/// <summary>Accounts for one log's rows. All are counted, and the first of each kind of trouble are logged.</summary>
internal sealed class LogTally(string route, SourceAddress file, IWorkContext work)
{
    private const int MostLogged = 20;

    private readonly long[] _counts = new long[Enum.GetValues<RowOutcome>().Length];
    private string? _firstRejection;
    private string? _firstMalformed;

    public long this[RowOutcome outcome] => Interlocked.Read(ref _counts[(int)outcome]);

    public long Count(RowOutcome outcome, long count)
    {
        work.CountRows(outcome, count);
        return Interlocked.Add(ref _counts[(int)outcome], count);
    }

    public void Malformed(long line, string problem)
    {
        if (Count(RowOutcome.Malformed, 1) <= MostLogged)
        {
            _firstMalformed ??= $"line {line}: {problem}";
            work.Log.MalformedRow(route, file.ToString(), line, problem);
        }
    }

    public void Reject(long line, string id, string error)
    {
        if (Count(RowOutcome.Rejected, 1) <= MostLogged)
        {
            // The cluster quotes the value, which may be a viewer's query or cookie.
            error = SafeText.Clean(error.Split("Preview of field's value")[0].TrimEnd());
            _firstRejection ??= $"line {line}, id {id}: {error}";
            work.Log.RejectedRow(route, file.ToString(), line, id, error);
        }
    }

    /// <summary>Call it once every batch has been answered.</summary>
    public Completion Conclude(long rows, long bytes) =>
        this[RowOutcome.Rejected] > 0 ? throw TransferException.Permanent(Stage.Store, Reason.Rejected, $"The cluster rejected {this[RowOutcome.Rejected]} of the {rows} rows of {file}, such as {_firstRejection}")
        : this[RowOutcome.Malformed] > rows ? throw TransferException.Permanent(Stage.Source, Reason.Unsupported, $"Most rows of {file} are malformed, and {rows} were sent. See {_firstMalformed}")
        : rows == 0 ? Completion.Ignored
        : this[RowOutcome.Indexed] == 0 ? Completion.Skipped
        : Completion.Stored(bytes);
}

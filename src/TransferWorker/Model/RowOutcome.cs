namespace TransferWorker.Model;

/// <summary>In snake case, the <c>outcome</c> label of a log's rows.</summary>
internal enum RowOutcome
{
    Indexed,
    Duplicate,
    Malformed,
    Rejected,
}

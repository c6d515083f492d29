using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>The columns that a route takes. None means all.</summary>
internal sealed record ColumnChoice(Column[] Wanted, bool NeedsTimestamp);

/// <summary>Where each column stands in the rows under one header. A position is -1 for a column that they lack.</summary>
internal sealed class LogLayout
{
    public const int MaxColumns = 256;

    private const int MaxFieldLength = 128;

    public LogLayout(IReadOnlyList<string> names, ColumnChoice choice)
    {
        var columns = names.Take(MaxColumns + 1).Select(Column.FromName).ToList();
        ThrowIfUnsupported(columns);

        Count = columns.Count;
        Date = PositionOf(columns, "date");
        Time = PositionOf(columns, "time");
        Milliseconds = PositionOf(columns, "timestamp_ms");
        Seconds = PositionOf(columns, "timestamp");
        RequestId = PositionOf(columns, "x_edge_request_id");
        HasTimestamp = Date >= 0 || Milliseconds >= 0 || Seconds >= 0;
        ThrowIfColumnIsMissing(columns, choice);

        Taken = [.. columns.Index().Where(entry => IsTaken(entry.Item, choice))];
        NameBytes = Taken.Sum(entry => entry.Column.JsonStart.Length + 2);
    }

    public int Count { get; }

    /// <summary>The columns that become fields of a document.</summary>
    public (int Position, Column Column)[] Taken { get; }

    /// <summary>The most that names and quotes add to a document.</summary>
    public int NameBytes { get; }

    public bool HasTimestamp { get; }

    public int Date { get; }

    public int Time { get; }

    public int Milliseconds { get; }

    public int Seconds { get; }

    public int RequestId { get; }

    public static TransferException Unsupported(string why) => TransferException.Permanent(Stage.Source, Reason.Unsupported, why);

    private static TransferException MissingColumn(string why) => TransferException.Permanent(Stage.Source, Reason.MissingColumn, why);

    private static int PositionOf(List<Column> columns, string field) => columns.FindIndex(column => column.Field == field);

    private static bool IsTaken(Column column, ColumnChoice choice)
    {
        if (column.Kind == ColumnKind.Clock)
        {
            return false;
        }

        return choice.Wanted.Length == 0 || choice.Wanted.Any(wanted => wanted.Field == column.Field);
    }

    private static void ThrowIfUnsupported(List<Column> columns)
    {
        if (PositionOf(columns, "x_cf_status") >= 0)
        {
            throw Unsupported("It is a log of a retired RTMP distribution. Only the logs of web distributions are read.");
        }

        var hasKnownColumn = columns.Exists(column => column.IsKnown);
        var hasUnusableName = columns.Exists(column => column.Field.Length is 0 or > MaxFieldLength);
        var hasDuplicate = columns.DistinctBy(column => column.Field).Count() < columns.Count;
        if (!hasKnownColumn || hasUnusableName || hasDuplicate || columns.Count > MaxColumns)
        {
            throw Unsupported(
                $"Its columns are not CloudFront's: none is known, one repeats or has no usable name, or there are over {MaxColumns}.");
        }
    }

    private void ThrowIfColumnIsMissing(List<Column> columns, ColumnChoice choice)
    {
        foreach (var wanted in choice.Wanted)
        {
            var isPresent = wanted.Kind == ColumnKind.Clock ? HasTimestamp : PositionOf(columns, wanted.Field) >= 0;
            if (!isPresent)
            {
                throw MissingColumn($"It has no column {wanted.Field}. Remove that from Columns, or have CloudFront log it.");
            }
        }

        if (choice.NeedsTimestamp && !HasTimestamp)
        {
            throw MissingColumn("It has no date or timestamp column, which the date in Index needs.");
        }
    }
}

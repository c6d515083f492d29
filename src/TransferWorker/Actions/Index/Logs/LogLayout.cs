using TransferWorker.Model;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>The columns that a route takes. None means all.</summary>
internal sealed record ColumnChoice(Column[] Wanted, bool NeedsTimestamp);

/// <summary>Where each column stands in the rows under one header. A position is -1 for a column that they lack.</summary>
internal sealed class LogLayout
{
    public const int MostColumns = 256;

    public LogLayout(IReadOnlyList<string> names, ColumnChoice choice)
    {
        var columns = names.Take(MostColumns + 1).Select(Column.Named).ToList();
        if (columns.Exists(column => column.Field == "x_cf_status"))
        {
            throw Unsupported("It is a log of a retired RTMP distribution. Only the logs of web distributions are read.");
        }

        if (!columns.Exists(column => column.IsKnown) || columns.Count > MostColumns || columns.Exists(column => column.Field.Length is 0 or > 128) || columns.DistinctBy(column => column.Field).Count() < columns.Count)
        {
            throw Unsupported($"Its columns are not CloudFront's: none is known, one repeats or has no usable name, or there are over {MostColumns}.");
        }

        (Count, Date, Time, RequestId) = (columns.Count, Find("date"), Find("time"), Find("x_edge_request_id"));
        (Milliseconds, Seconds) = (Find("timestamp_ms"), Find("timestamp"));
        HasTimestamp = Math.Max(Date, Math.Max(Milliseconds, Seconds)) >= 0;
        if (choice.Wanted.FirstOrDefault(column => column.Kind == ColumnKind.Clock ? !HasTimestamp : Find(column.Field) < 0) is { } missing)
        {
            throw TransferException.Permanent(Stage.Source, Reason.MissingColumn, $"It has no column {missing.Field}. Remove that from Columns, or have CloudFront log it.");
        }

        if (choice.NeedsTimestamp && !HasTimestamp)
        {
            throw TransferException.Permanent(Stage.Source, Reason.MissingColumn, "It has no date or timestamp column, which the date in Index needs.");
        }

        Taken = [.. columns.Index().Where(entry => entry.Item.Kind != ColumnKind.Clock && (choice.Wanted.Length == 0 || choice.Wanted.Any(wanted => wanted.Field == entry.Item.Field)))];
        NameBytes = Taken.Sum(entry => entry.Column.JsonStart.Length + 2);

        int Find(string field) => columns.FindIndex(column => column.Field == field);
    }

    public int Count { get; }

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
}

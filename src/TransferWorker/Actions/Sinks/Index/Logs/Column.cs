using System.Collections.Frozen;
using System.Text;
using System.Text.RegularExpressions;

namespace TransferWorker.Actions.Sinks.Index.Logs;

internal enum ColumnKind
{
    Text,
    UserAgent,
    Number,

    /// <summary>Date and time, which become <c>@timestamp</c> and have no field of their own.</summary>
    Clock,
}

/// <summary>A column of a CloudFront log, under the name that its field has in a document.</summary>
internal sealed partial record Column(string Field, ColumnKind Kind)
{
    private static readonly FrozenDictionary<string, Column> Known = ListKnown().ToFrozenDictionary(column => column.Field);

    /// <summary>A comma, the quoted name and a colon.</summary>
    public byte[] JsonStart { get; } = Encoding.ASCII.GetBytes($",\"{Field}\":");

    public bool IsKnown => Known.ContainsKey(Field);

    /// <summary><c>cs(User-Agent)</c> is the field <c>cs_user_agent</c>. A column that AWS adds later is text.</summary>
    public static Column FromName(string name)
    {
        var field = Punctuation().Replace(name.ToLowerInvariant(), "_").Trim('_');
        return Known.GetValueOrDefault(field) ?? new(field, ColumnKind.Text);
    }

    private static Column[] ListKnown() =>
    [
        .. OfKind(ColumnKind.Clock, ["date", "time"]),
        .. OfKind(ColumnKind.UserAgent, ["cs_user_agent"]),
        .. OfKind(ColumnKind.Number,
        [
            "sc_bytes", "sc_status", "cs_bytes", "time_taken", "c_port", "time_to_first_byte", "sc_content_len", "sc_range_start",
            "sc_range_end", "timestamp", "timestamp_ms", "origin_fbl", "origin_lbl", "asn",
        ]),
        .. OfKind(ColumnKind.Text,
        [
            "x_edge_location", "c_ip", "cs_method", "cs_host", "cs_uri_stem", "cs_referer", "cs_uri_query", "cs_cookie",
            "x_edge_result_type", "x_edge_request_id", "x_host_header", "cs_protocol", "x_forwarded_for", "ssl_protocol", "ssl_cipher",
            "x_edge_response_result_type", "cs_protocol_version", "fle_status", "fle_encrypted_fields", "x_edge_detailed_result_type",
            "sc_content_type", "distributionid", "c_country", "cache_behavior_path_pattern",
        ]),
    ];

    private static Column[] OfKind(ColumnKind kind, string[] fields) => Array.ConvertAll(fields, field => new Column(field, kind));

    [GeneratedRegex("[^a-z0-9]+")]
    private static partial Regex Punctuation();
}

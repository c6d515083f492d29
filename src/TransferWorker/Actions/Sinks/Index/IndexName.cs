using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;

namespace TransferWorker.Actions.Sinks.Index;

/// <summary>An index's name, such as <c>cloudfront-{date:yyyy.MM.dd}</c>, where the date is each row's own.</summary>
internal sealed partial class IndexName(string text)
{
    public bool HasDate { get; } = text.Contains('{', StringComparison.Ordinal);

    public static IndexName Parse(string text)
    {
        var name = new IndexName(text);
        if (!ValidName().IsMatch(name.Format(DateTime.UnixEpoch)))
        {
            throw new FormatException(
                "Write it in lower-case letters, digits, '-', '_' and '.', with a date as in \"cloudfront-{date:yyyy.MM.dd}\". "
                + "A date may have yyyy, MM, dd and HH.");
        }

        return name;
    }

    /// <summary>A bulk action's line, up to its id.</summary>
    public byte[] ActionStart(DateTime time) => Encoding.ASCII.GetBytes($"{{\"create\":{{\"_index\":\"{Format(time)}\",\"_id\":\"");

    public override string ToString() => text;

    private string Format(DateTime time) =>
        DatePlaceholder().Replace(text, date => time.ToString(date.Groups[1].Value, CultureInfo.InvariantCulture));

    [GeneratedRegex(@"\{date:((?:(?:yyyy|MM|dd|HH)[-_.]?){1,4})\}")]
    private static partial Regex DatePlaceholder();

    [GeneratedRegex(@"^[a-z0-9][a-z0-9._-]{0,254}\z")]
    private static partial Regex ValidName();
}

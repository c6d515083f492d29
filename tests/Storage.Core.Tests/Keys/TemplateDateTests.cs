using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using static Storage.Core.Tests.Keys.KeyTemplateTests;

namespace Storage.Core.Tests.Keys;

public sealed class TemplateDateTests
{
    private const string Message = """{"at":"2024-03-05T23:30:07Z"}""";

    [Theory]
    [InlineData("{at:year=yyyy/month=MM}", "year=2024/month=03")]
    [InlineData("{at:y=yyyy/m=MM/d=dd/h=HH}", "y=2024/m=03/d=05/h=23")]
    [InlineData("{at:event_date=yyyy-MM-dd_hour=HH}", "event_date=2024-03-05_hour=23")]
    public void A_word_before_an_equals_sign_is_literal(string template, string expected) =>
        Assert.Equal((expected, TemplateProblem.None), Render(template, Message));

    [Theory]
    [InlineData("{at:%Y/%m/%d}", "yyyy/MM/dd")]
    [InlineData("{at:%y%m%d}", "yyMMdd")]
    [InlineData("{at:%H-%M}", "HH-mm")]
    [InlineData("{at:dt=%F}", "dt=yyyy-MM-dd")]
    [InlineData("{at:yyyy/mm/dd}", "yyyy/MM/dd")]
    [InlineData("{at:yyyymm}", "yyyyMM")]
    [InlineData("{at:dd-mmm-yyyy}", "dd-MMM-yyyy")]
    [InlineData("{at:yyyy}/{at:mm}/{at:dd}/{at:HH}", "MM")]
    [InlineData("{at:YYYY-MM-DD}", "yyyy-MM-dd")]
    [InlineData("{at:yyyy-mm-dd HH:MM:SS}", "yyyy-MM-dd HH:mm:ss")]
    [InlineData("{at:yyyy/MM/dd/hh}", "yyyy/MM/dd/HH")]
    [InlineData("{at:yyyyMMddHHmmssSSS}", "yyyyMMddHHmmssfff")]
    [InlineData("{at:yyyy-MM-dd HH24:MI}", "yyyy-MM-dd HH:mm")]
    [InlineData("{at:Y/m/d}", "yyyy/M/d")]
    [InlineData("{at:2006/01/02}", "yyyy/MM/dd")]
    [InlineData("{at:yyyy/logs/MM}", "yyyy/'logs'/MM")]
    [InlineData("{at:yyyy/monthMM}", "yyyy/'month'MM")]
    [InlineData("{at:HHhmm}", "HH'h'mm")]
    [InlineData("{at:yyyy|from:dd/mm/yyyy}", "dd/MM/yyyy")]
    public void A_wrong_format_is_refused_with_the_one_that_was_meant(string template, string meant)
    {
        Assert.Contains($"Write {meant} instead", Assert.Throws<FormatException>(() => KeyTemplate.Parse(template)).Message);
        Assert.Equal(TemplateProblem.None, Render($"{{at:{meant}}}", Message).Problem);
    }

    [Theory]
    [InlineData("{at:yyyy/ww}", "Build one")]
    [InlineData("{at:%Y/%j}", "Build one")]
    [InlineData("{at:0000}", "Build one")]
    [InlineData("{at:yyyy|from:MM/dd}", "reads no year")]
    [InlineData("{at:yyyy|lower|from:yyyy}", "first filter")]
    [InlineData("{$sent|from:yyyy}", "already a date")]
    public void A_format_without_a_counterpart_is_refused(string template, string expected) =>
        Assert.Contains(expected, Assert.Throws<FormatException>(() => KeyTemplate.Parse(template)).Message);

    [Theory]
    [InlineData("{at:yyyy}/{at:MM}/{at:HH}/{at:mm}", "2024/03/23/30")]
    [InlineData("{at:dd}/{at:HH}/{at:mm}", "05/23/30")]
    [InlineData("{at:mm}", "30")]
    [InlineData("{at:mm/HH/dd/MM/yyyy}", "30/23/05/03/2024")]
    [InlineData("{at:hh}{at:tt}", "11PM")]
    [InlineData("{at:yyyy/%M/%d}", "2024/3/5")]
    [InlineData("{at:yyyyMMddTHHmmssZ}", "20240305T233007Z")]
    [InlineData("{at:vyyyyMMddTHHmmssUTC}", "v20240305T233007UTC")]
    [InlineData("{at:Yyyyy/raw/Ddd}", "Y2024/raw/D05")]
    [InlineData("{at:yyyy年M月d日}", "2024年3月5日")]
    [InlineData("{at:'year'=yyyy/\\m=MM/\"day=\"dd}", "year=2024/m=03/day=05")]
    [InlineData("{at:yy/M/d/ddd-dddd-MMM-MMMM/h tt}", "24/3/5/Tue-Tuesday-Mar-March/11 PM")]
    [InlineData("{at:HH-mm-ss.fffK}", "23-30-07.000Z")]
    public void A_sensible_format_keeps_its_key(string template, string expected) =>
        Assert.Equal((expected, TemplateProblem.None), Render(template, Message));

    [Theory]
    [InlineData("20240305233000")]
    [InlineData("202403052330")]
    [InlineData("20240305233000123")]
    [InlineData("1709681400123456")]
    [InlineData("1709681400123456789")]
    [InlineData("Tue, 05 Mar 2024 23:30:00 GMT")]
    [InlineData("Wed, 6 Mar 2024 00:30:00 +0100")]
    [InlineData("2024/03/05 23:30:00")]
    [InlineData("2024/03/06 00:30:00.123456 +01:00")]
    [InlineData("2024-03-05 23:30:00.123456789 +0000 UTC m=+0.000012345")]
    [InlineData("2024-03-06 05:00:00 +0530 IST")]
    [InlineData("2024-03-05 20:30:00 -0300 -03")]
    [InlineData("2024-03-06T00:30+01:00[Europe/Paris]")]
    [InlineData("Tue Mar 05 23:30:00 UTC 2024")]
    [InlineData("Wed Mar 06 00:30:00 CET 2024")]
    [InlineData("Tue Mar 05 16:30:00 -0700 2024")]
    [InlineData("Tue Mar  5 23:30:00 2024")]
    [InlineData("Mar 5, 2024, 11:30:00\u202FPM")]
    [InlineData("Wed Mar 06 2024 00:30:00 GMT+0100 (Central European Standard Time)")]
    [InlineData("Tuesday, 05-Mar-2024 23:30:00 UTC")]
    [InlineData("Tuesday, 05 March 2024 23:30:00")]
    [InlineData("/Date(1709681400000+0100)/")]
    [InlineData("05/Mar/2024:23:30:00 +0000")]
    public void A_date_is_read_as_its_language_prints_it(string value)
    {
        var json = JsonSerializer.SerializeToUtf8Bytes(new { at = value });
        var template = KeyTemplate.Parse("{at:yyyy}");
        var key = new char[KeyTemplate.MaxKeyLength];

        Assert.Equal(("2024-03-05 23:30:00", TemplateProblem.None), Render("{at:yyyy-MM-dd HH:mm:ss}", json));
        Assert.Equal(0, Allocation.OfThousand(() => template.TryRender(new() { Json = json }, key, out _, out _)));
    }

    [Theory]
    [InlineData("99999999999")]
    [InlineData("-50000000000")]
    [InlineData("20241305233000")]
    [InlineData("638452782000000000")]
    [InlineData("1e28")]
    [InlineData("2024")]
    [InlineData("202403")]
    [InlineData("20240230")]
    [InlineData("86400101")]
    [InlineData("05032024")]
    [InlineData("03/05/2024 23:30:00")]
    [InlineData("3/25/2024 11:30:00 PM")]
    [InlineData("24/03/05")]
    [InlineData("Tue Mar 05 23:30:00 CST 2024")]
    [InlineData("2024-03-05T23:30[Europe/Paris]")]
    public void An_absurd_or_ambiguous_date_is_a_bad_message(string value) =>
        Assert.Equal(("", TemplateProblem.NotADate), Render("{at:yyyy}", JsonSerializer.Serialize(new { at = value })));

    [Theory]
    [InlineData("{at:yyyy/MM/dd/HH|from:yyyyMMddHH}", "2024030523", "2024/03/05/23")]
    [InlineData("{at:yyyy/MM/dd|from:dd/MM/yyyy}", "\"05/03/2024\"", "2024/03/05")]
    [InlineData("{at|from:M/d/yyyy h:mm:ss tt zzz}", "\"3/6/2024 12:30:00 AM +01:00\"", "2024-03-05T23:30:00Z")]
    [InlineData("{at:yyyy/MM|from:milliseconds}", "-50000000000", "1968/06")]
    [InlineData("{at:yyyy|from:yyyyMM|default:none}", "null", "none")]
    [InlineData("{at:yyyy|from:yyyyMM|default:none}", "\"2024-03-05\"", "")]
    public void From_names_the_form_of_a_date(string template, string value, string expected) =>
        Assert.Equal(expected, Render(template, Encoding.UTF8.GetBytes($$"""{"at":{{value}}}""")).Key);

    [Theory]
    [InlineData("-62135596800", "none")]
    [InlineData("\"00010101\"", "none")]
    [InlineData("18991231", "1899")]
    [InlineData("99991231", "9999")]
    [InlineData("29991231", "2999")]
    [InlineData("31536000", "1971")]
    [InlineData("2024030523", "2034")]
    public void A_sensible_number_keeps_its_year(string value, string expected) =>
        Assert.Equal(expected, Render("{at:yyyy|default:none}", $$"""{"at":{{value}}}""").Key);
}

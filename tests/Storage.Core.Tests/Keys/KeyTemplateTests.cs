using System.Text;
using Storage.Core.Keys;

namespace Storage.Core.Tests.Keys;

/// <summary>Users' objects are stored under these keys: an expected value here must never change.</summary>
public sealed class KeyTemplateTests
{
    private const string Reference = "{product|token}/{siteKey|token}/{eventName|token}/{eventDateUtc:yyyy/MM/dd/HH|optional}/{messageId|lower}.json";
    private const string ReferenceMessage =
        """{"messageId":"AB-12","product":"My Product","siteKey":"SiteKey","eventName":"MyEvent","eventDateUtc":"2019-04-11T02:00Z"}""";

    [Theory]
    [InlineData(Reference, ReferenceMessage, "my_product/sitekey/myevent/2019/04/11/02/ab-12.json")]
    [InlineData(Reference, """{"MessageId":"X","product":"a.b","siteKey":"","eventDateUtc":"0001-01-01T00:00:00"}""", "invalid/unknown/unknown/x.json")]
    [InlineData("{a.b}-{c[1].d}-{e}-{f}", """{"c":[{"d":0},{"d":-1.50}],"a":{"b":"x"},"e":true,"f":12345678901234567890}""", "x--1.50-true-12345678901234567890")]
    [InlineData("{[1][0]}", """[0,["x"]]""", "x")]
    [InlineData("{name}", """{"NAME":"other","name":"exact"}""", "exact")]
    [InlineData("{name}", """{"NAME":"first","Name":"second"}""", "first")]
    [InlineData("{a.b}", """{"A":{"b":1},"a":{"B":2}}""", "2")]
    [InlineData("{a}{A}", """{"A":"upper","a":"lower"}""", "lowerupper")]
    [InlineData("{größe}", """{"GR\u00D6ßE":"xl"}""", "xl")]
    [InlineData("{a}", "\uFEFF\r\n{\r\n\"a\": \"caf\\u00e9 \\ud83d\\ude00\"\r\n}\r\n\r\n", "café 😀")]
    [InlineData("{a|lower}", """{"a":"ÄΣİ𐐀Z"}""", "äσİ𐐨z")]
    [InlineData("{a|slug}", """{"a":"Bob's  Cars & Café/2"}""", "bob-s-cars-café-2")]
    [InlineData("{a|slug}", """{"a":"(हिंदी)"}""", "-हिंदी-")]
    [InlineData("{a|slug}", """{"a":"../.."}""", "-")]
    [InlineData("{a|default:No Name|slug}", """{"a":null}""", "no-name")]
    [InlineData("{a|default:x}/{b|default:y}", """{"a":"","b":"0001-01-01T00:00:00+02:00"}""", "x/y")]
    [InlineData("{a|optional}/v{b|optional}-{c}/z/{d|optional}", "{}", "z")]
    [InlineData("{{{a}}}", """{"a":1}""", "{1}")]
    [InlineData("{ a | LOWER }", """{"a":"X"}""", "x")]
    [InlineData("{$id}/{$sent:yyyy/MM}/{$attr.tenant}/{$sent}", "not json", "id-1/2024/12/acme/2024-12-31T23:30:00Z")]
    [InlineData("{$path}/{$name}/{$stem}/{$ext}/{$relative}", "", "in/a b.tar.gz/a b.tar.gz/a b.tar/gz/a b.tar.gz")]
    public void Renders(string template, string json, string expected) => Assert.Equal((expected, TemplateProblem.None), Render(template, json));

    [Theory]
    [InlineData("\"2019-04-11T02:03:04Z\"", "2019-04-11 02:03:04")]
    [InlineData("\"2019-04-11 02:03:04.123456789\"", "2019-04-11 02:03:04")]
    [InlineData("\"2019-04-11T01:03:04-01:00\"", "2019-04-11 02:03:04")]
    [InlineData("\"2019-04-11 00:30:00 +0530\"", "2019-04-10 19:00:00")]
    [InlineData("\"20190411T020304Z\"", "2019-04-11 02:03:04")]
    [InlineData("\"2019-04-11\"", "2019-04-11 00:00:00")]
    [InlineData("20190411", "2019-04-11 00:00:00")]
    [InlineData("\"2016-12-31T23:59:60Z\"", "2016-12-31 23:59:59")]
    [InlineData("1554948184", "2019-04-11 02:03:04")]
    [InlineData("1554948184.75", "2019-04-11 02:03:04")]
    [InlineData("1554948184999", "2019-04-11 02:03:04")]
    [InlineData("\"1554948184999\"", "2019-04-11 02:03:04")]
    [InlineData("1.554948184E9", "2019-04-11 02:03:04")]
    public void Reads_a_date_as_UTC(string value, string expected) =>
        Assert.Equal((expected, TemplateProblem.None), Render("{d:yyyy-MM-dd HH:mm:ss}", $$"""{"d":{{value}}}"""));

    [Theory]
    [InlineData("{a}", "{}", TemplateProblem.MissingValue)]
    [InlineData("{a|lower}", """{"a":null}""", TemplateProblem.MissingValue)]
    [InlineData("{a:yyyy}", """{"a":"0001-01-01T00:00:00"}""", TemplateProblem.MissingValue)]
    [InlineData("{$attr.other}", "{}", TemplateProblem.MissingValue)]
    [InlineData("{a|default:x}", """{"a":{}}""", TemplateProblem.NotAValue)]
    [InlineData("{a:yyyy|optional}", """{"a":"04/11/2019"}""", TemplateProblem.NotADate)]
    [InlineData("{a:yyyy}", """{"a":"2019-02-30"}""", TemplateProblem.NotADate)]
    [InlineData("{a:yyyy}", """{"a":155494818499999}""", TemplateProblem.NotADate)]
    [InlineData("{a|default:x}", """{"b":""", TemplateProblem.InvalidJson)]
    [InlineData("{a|default:x}", "{} {}", TemplateProblem.InvalidJson)]
    [InlineData("{a|default:x}", "", TemplateProblem.InvalidJson)]
    [InlineData("x/{a}", """{"a":"../y"}""", TemplateProblem.InvalidSegment)]
    [InlineData("x/{a}/y", """{"a":""}""", TemplateProblem.InvalidSegment)]
    [InlineData("{a}", """{"a":"/etc"}""", TemplateProblem.InvalidSegment)]
    [InlineData("{a|optional}", "{}", TemplateProblem.InvalidSegment)]
    [InlineData("{a}", """{"a":"x\ny"}""", TemplateProblem.InvalidCharacter)]
    [InlineData("{a}", """{"a":"x\u0085"}""", TemplateProblem.InvalidCharacter)]
    [InlineData("{a}", """{"a":"\ud83d"}""", TemplateProblem.InvalidCharacter)]
    public void Refuses(string template, string json, TemplateProblem expected) => Assert.Equal(("", expected), Render(template, json));

    [Theory]
    [InlineData('a', 1024, TemplateProblem.None)]
    [InlineData('a', 1025, TemplateProblem.TooLong)]
    [InlineData('é', 512, TemplateProblem.None)]
    [InlineData('é', 513, TemplateProblem.TooLong)]
    [InlineData('a', 1_000_000, TemplateProblem.TooLong)]
    public void The_limit_counts_UTF8_bytes(char letter, int count, TemplateProblem expected) =>
        Assert.Equal(expected, Render("{a}", $$"""{"a":"{{new string(letter, count)}}"}""").Problem);

    [Theory]
    [InlineData(63, TemplateProblem.None)]
    [InlineData(64, TemplateProblem.InvalidJson)]
    public void Nesting_is_limited_to_64_levels(int inner, TemplateProblem expected) =>
        Assert.Equal(expected, Render("{a}", $$"""{"x":{{new string('[', inner)}}{{new string(']', inner)}},"a":1}""").Problem);

    [Theory]
    [InlineData("{a", "never closed")]
    [InlineData("a}", "closes nothing")]
    [InlineData("{}", "does not name a field")]
    [InlineData("{a..b}", "does not name a field")]
    [InlineData("{a|upper}", "is not a filter")]
    [InlineData("{$now}", "built-in values")]
    [InlineData("{a:YYYY/MM/DD}", "not a date format")]
    [InlineData("{a:yyyy'}", "not a date format")]
    [InlineData("/{a}", "either end")]
    [InlineData("a/../{b}", "segment")]
    public void A_wrong_template_says_what_is_wrong(string template, string expected) =>
        Assert.Contains(expected, Assert.Throws<FormatException>(() => KeyTemplate.Parse(template)).Message);

    [Fact]
    public void An_error_names_its_placeholder()
    {
        KeyTemplate.Parse("{a}/{b.c|lower}").TryRender(new() { Json = """{"a":1}"""u8 }, new char[64], out _, out var error);

        Assert.StartsWith("The message has no value for {b.c|lower}.", error.ToString());
    }

    [Theory]
    [InlineData(Reference, ReferenceMessage)]
    [InlineData("{a.é[1]|slug}/{n:yyyy}/{z|default:x}/{$id}", """{"A":{"\u00c9":[0,"Caf\u00e9 1"]},"n":1554948184}""")]
    public void Rendering_into_a_span_allocates_nothing(string text, string message)
    {
        var (template, json, key) = (KeyTemplate.Parse(text), Encoding.UTF8.GetBytes(message), new char[KeyTemplate.MaxKeyLength]);
        var allRendered = true;

        Assert.Equal(0, Allocation.OfThousand(() => allRendered &= template.TryRender(new() { Json = json, Id = "id" }, key, out _, out _)));
        Assert.True(allRendered);
    }

    internal static (string Key, TemplateProblem Problem) Render(string template, string json) => Render(template, Encoding.UTF8.GetBytes(json));

    internal static (string Key, TemplateProblem Problem) Render(string template, byte[] json)
    {
        var key = new char[KeyTemplate.MaxKeyLength];
        var input = new TemplateInput
        {
            Json = json,
            Id = "id-1",
            Sent = new DateTimeOffset(2025, 1, 1, 1, 30, 0, TimeSpan.FromHours(2)),
            Attributes = [new("Tenant", "acme")],
            Path = "in/a b.tar.gz",
        };
        var isRendered = KeyTemplate.Parse(template).TryRender(input, key, out var length, out var error);
        Assert.Equal(isRendered, error.Problem == TemplateProblem.None);
        return (new string(key, 0, length), error.Problem);
    }
}

using Storage.Core.Keys;

namespace Storage.Core.Tests.Keys;

public sealed class TemplateSourceTests
{
    private const string Url = "https://host/get.php?ID=0&flag&id=a%20%C3%A9+b&id=2&x%5B%5D=3&empty=&Last=4#last=5";

    private static TemplateInput Input => new()
    {
        Json = """{"a":"body"}"""u8,
        Envelope = """{"Subject":"Hello","detail-type":"Made","Message":"{\"a\":1}"}"""u8,
        Url = Url,
        Host = "host",
        ServedName = "report.pdf",
    };

    [Theory]
    [InlineData("{$url}", Url)]
    [InlineData("{$host}/{$SERVED}", "host/report.pdf")]
    [InlineData("{$query.id}", "a é+b")]
    [InlineData("{$query.x[]}/{$query.last}", "3/4")]
    [InlineData("{$query.flag}", null)]
    [InlineData("{$query.empty}", null)]
    [InlineData("{$query.d}", null)]
    [InlineData("{$envelope.subject}/{a}/{$envelope['detail-type']}/{$envelope.Message.a}", "Hello/body/Made/1")]
    public void Values_come_from_the_source_and_the_envelope(string template, string? expected)
    {
        new TextTemplate(template).TryRender(Input, out var text, out _);

        Assert.Equal(expected, text);
    }

    [Fact]
    public void Without_an_envelope_or_a_query_their_values_are_missing()
    {
        Assert.True(new TextTemplate("{$envelope.Subject|default:x}{$query.id|default:y}").TryRender(default, out var text, out _));
        Assert.Equal("xy", text);
    }

    [Theory]
    [InlineData("{$url|url}", "url shown source")]
    [InlineData("{$url|sha256:12}", "url source")]
    [InlineData("{$url|sha256:12}/{$query.id}", "url shown source")]
    [InlineData("{$host}", "source")]
    [InlineData("{$served}/{$path}", "served source")]
    [InlineData("{$envelope.a}/{$body}", "envelope")]
    public void A_template_tells_what_it_reads(string text, string expected)
    {
        var template = new TextTemplate(text);
        (bool IsTrue, string Name)[] facts =
        [
            (template.ReadsJson, "json"),
            (template.ReadsEnvelope, "envelope"),
            (template.ReadsUrl, "url"),
            (template.ShowsQuery, "shown"),
            (template.ReadsServedName, "served"),
            (template.FirstPathPlaceholder is not null, "source"),
            (template.IsUniquePerPath, "unique"),
        ];

        Assert.Equal(expected, string.Join(' ', facts.Where(fact => fact.IsTrue).Select(fact => fact.Name)));
    }

    [Fact]
    public void Rendering_them_allocates_nothing()
    {
        var template = KeyTemplate.Parse("{$host}/{$envelope.Subject}/{$query.id}/{$query.last}/{$url|sha256:12}/{$served}");
        var key = new char[KeyTemplate.MaxKeyLength];
        var allRendered = true;

        Assert.Equal(0, Allocation.OfThousand(() => allRendered &= template.TryRender(Input, key, out _, out _)));
        Assert.True(allRendered);
    }
}

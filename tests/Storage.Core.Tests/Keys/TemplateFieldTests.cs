using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using static Storage.Core.Tests.Keys.KeyTemplateTests;

namespace Storage.Core.Tests.Keys;

public sealed class TemplateFieldTests
{
    [Theory]
    [InlineData("{service.name|token}", """{"service.name":"shop"}""", "shop")]
    [InlineData("{service.name}", """{"service":"other","Service\u002eName":"shop"}""", "shop")]
    [InlineData("{a[0].tags.service.name}", """{"a":[{"tags":{"service.name":"shop"}}]}""", "shop")]
    [InlineData("{a.b.c}", """{"a":{"b":{}},"a.b":{"c":7}}""", "7")]
    [InlineData("{a.b}/{[\"a.b\"]}", """{"a.b":"flat","a":{"b":"nested"}}""", "nested/flat")]
    [InlineData("{[\"a.b\"].c}", """{"a":{"b":{"c":1}},"a.b":{"c":2}}""", "2")]
    [InlineData("{a['dc:date|x']:yyyy|lower}/{['$id']}", """{"a":{"dc:date|x":"2024-03-05"},"$id":1}""", "2024/1")]
    [InlineData("{a['b'].c|default:none}", """{"a":{"b.c":1}}""", "none")]
    public void A_name_may_hold_dots(string template, string json, string expected) =>
        Assert.Equal((expected, TemplateProblem.None), Render(template, json));

    [Theory]
    [InlineData("{data.url|token}", """{"data":"{\"url\":\"x\"}"}""", "x")]
    [InlineData("{data[1].a.b}", """{"data":" [0,{\"a.b\":\"caf\\u00e9\"}]"}""", "café")]
    [InlineData("{a.b.c}", """{"a":"{\"b\":\"{\\\"c\\\":1}\"}"}""", "1")]
    [InlineData("{a}/{b.c}", """ "{\"a\":1,\"b\":{\"c\":2}}" """, "1/2")]
    public void A_path_steps_into_a_string_that_holds_JSON(string template, string json, string expected) =>
        Assert.Equal((expected, TemplateProblem.None), Render(template, json));

    [Theory]
    [InlineData("""{"a":"plain"}""", TemplateProblem.MissingValue)]
    [InlineData("""{"a":"{oops"}""", TemplateProblem.MissingValue)]
    [InlineData("""{"a":"\"cut"}""", TemplateProblem.MissingValue)]
    [InlineData("""{"a":"\ud800"}""", TemplateProblem.MissingValue)]
    [InlineData("""{"a":"{\"b\":[]}"}""", TemplateProblem.NotAValue)]
    public void A_string_without_the_value_gives_none(string json, TemplateProblem expected) =>
        Assert.Equal(("", expected), Render("{a.b}", json));

    [Theory]
    [InlineData(4, TemplateProblem.None)]
    [InlineData(5, TemplateProblem.MissingValue)]
    public void A_value_may_be_encoded_four_times_over(int times, TemplateProblem expected)
    {
        var json = Enumerable.Range(0, times).Aggregate("""{"a":1}""", (text, _) => JsonSerializer.Serialize(text));

        Assert.Equal(expected, Render("{a}", json).Problem);
    }

    [Theory]
    [InlineData("{a|sha256:12}", "abc", "ba7816bf8f01")]
    [InlineData("{a|sha256}", "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")]
    [InlineData("{b|sha256:12|default:none}", "abc", "none")]
    [InlineData("{a|url}", "50%20off.pdf", "50%2520off.pdf")]
    [InlineData("{a|url}", "é/Unit #4+?.pdf", "%C3%A9%2FUnit%20%234%2B%3F.pdf")]
    [InlineData("{a|url:path}", "a/Unit #4.pdf", "a/Unit%20%234.pdf")]
    [InlineData("{a|trim}", " _-a b- \n", "a b")]
    [InlineData("{a|slug|trim}", "(Café Autos!)", "café-autos")]
    [InlineData("{a|trim|default:none}", " - ", "none")]
    public void Filters_hash_encode_and_trim(string template, string value, string expected) =>
        Assert.Equal((expected, TemplateProblem.None), Render(template, JsonSerializer.Serialize(new { a = value })));

    [Theory]
    [InlineData("{a|sha256:0}")]
    [InlineData("{a|sha256:65}")]
    [InlineData("{a|url:x}")]
    [InlineData("{$query.}")]
    [InlineData("{$envelope}")]
    [InlineData("{[\"a]}")]
    public void A_malformed_placeholder_is_refused(string template) => Assert.Throws<FormatException>(() => KeyTemplate.Parse(template));

    [Fact]
    public void The_body_is_any_text_without_its_mark_and_outer_space()
    {
        var template = new TextTemplate("{$body}");

        Assert.True(template.TryRender(new() { Json = "\uFEFF https://host/é\r\n"u8 }, out var text, out _));
        Assert.Equal("https://host/é", text);
        Assert.False(template.ReadsJson);
        Assert.Equal(TemplateProblem.MissingValue, Render("{$body}", " ").Problem);
        Assert.Equal(TemplateProblem.InvalidCharacter, Render("{$body|sha256}", [0xFF]).Problem);
    }

    [Theory]
    [InlineData("{$body|sha256|default:x}", null)]
    [InlineData("{a.c|default:x}", null)]
    [InlineData("{a.b}", "1")]
    public void The_start_of_a_document_gives_only_what_it_holds(string template, string? expected)
    {
        new TextTemplate(template).TryRender(new() { Json = """{"a.b":1,"b"""u8, JsonIsPartial = true }, out var text, out _);

        Assert.Equal(expected, text);
    }

    [Theory]
    [InlineData("a//b")]
    [InlineData("a\nb")]
    public void The_advice_for_a_bad_key_keeps_values_apart(string value)
    {
        var template = KeyTemplate.Parse("{$id}");

        Assert.False(template.TryRender(new() { Id = value }, new char[64], out _, out var error));
        Assert.DoesNotMatch("token|slug|default", error.ToString());
        Assert.True(template.Text.TryRender(new() { Id = value }, out var text, out _));
        Assert.Equal(value, text);
    }

    [Theory]
    [InlineData("{$EXT}", "The source's path")]
    [InlineData("{ $Name |lower}", "The source's path")]
    [InlineData("{$query.id}", "The source's URL")]
    [InlineData("{$envelope.Subject}", "The message has no envelope")]
    [InlineData("{$served}", "The source gave no file name")]
    public void A_missing_value_is_blamed_on_where_it_comes_from(string placeholder, string expected) =>
        Assert.StartsWith(expected, new TemplateError(TemplateProblem.MissingValue, placeholder).ToString());

    [Fact]
    public void Indirect_fields_and_filters_allocate_nothing()
    {
        var template = KeyTemplate.Parse("{a.b|url}/{c.d|trim}/{e.f|token}/{$body|sha256:8}");
        var json = Encoding.UTF8.GetBytes("""{"a.b":"x y","c":"{\"d\":\"-z\"}","e":"plain"}""");
        var key = new char[KeyTemplate.MaxKeyLength];
        var allRendered = true;

        Assert.Equal(0, Allocation.OfThousand(() => allRendered &= template.TryRender(new() { Json = json }, key, out _, out _)));
        Assert.True(allRendered);
    }
}

using System.Text;
using Storage.Core.Keys;

namespace Storage.Core.Tests.Keys;

public sealed class TextTemplateTests
{
    [Fact]
    public void A_template_without_placeholders_gives_its_constant()
    {
        var template = new TextTemplate("https://host/{{a}}");

        Assert.True(template.TryRender(default, out var text, out _));
        Assert.Equal("https://host/{a}", text);
        Assert.Same(template.Constant, text);
    }

    [Fact]
    public void Text_need_not_be_a_valid_key()
    {
        var value = new string('x', 2000);

        Assert.True(new TextTemplate("https://host/{$id}/").TryRender(new TemplateInput { Id = value }, out var text, out _));
        Assert.Equal($"https://host/{value}/", text);
        Assert.False(KeyTemplate.IsValidKey(text));
        Assert.True(KeyTemplate.IsValidKey("a/b.json"));
    }

    [Fact]
    public void A_fallback_does_not_stand_in_for_a_field_that_may_be_in_the_unread_rest()
    {
        var input = new TemplateInput { Json = """{"a":1,"b"""u8, JsonIsPartial = true };

        Assert.False(new TextTemplate("{a}/{b|default:x}").TryRender(input, out var text, out var error));
        Assert.Null(text);
        Assert.Equal(new TemplateError(TemplateProblem.MissingValue, "{b|default:x}"), error);
    }

    [Theory]
    [InlineData("a/b/{$id}/c", "a/b/", null)]
    [InlineData("a/b{x}/{$stem|lower}.{$ext}", "a/", "{$stem|lower}")]
    [InlineData("{$relative}", "", "{$relative}")]
    public void A_template_tells_its_literal_start_and_its_first_value_from_a_path(string text, string start, string? placeholder)
    {
        var template = KeyTemplate.Parse(text).Text;

        Assert.Equal(start, template.LiteralStart);
        Assert.Equal(placeholder, template.FirstPathPlaceholder);
    }

    [Theory]
    [InlineData("{$path}", true)]
    [InlineData("{a|optional}/{$relative}.bak", true)]
    [InlineData("{$id}", false)]
    [InlineData("{$name}", false)]
    [InlineData("{$path|lower}", false)]
    [InlineData("{$path:yyyy}", false)]
    [InlineData("{$ext}/{$path}", false)]
    [InlineData("x/{a|optional}{$path}", false)]
    public void Only_a_whole_unchanged_path_is_unique(string text, bool isUnique) =>
        Assert.Equal(isUnique, new TextTemplate(text).IsUniquePerPath);

    [Theory]
    [InlineData("{a}/{b}", """{"a":"x","b":"y"}""", null)]
    [InlineData("{a}/{b}", """{"a":"x","b":" "}""", "{b}")]
    [InlineData("{a}/{b}", """{"a":"","b":""}""", "{a}")]
    [InlineData("{a}/{b}", """{"a":[]}""", null)]
    [InlineData("{a}/{b|optional}", "{}", "{b|optional}")]
    [InlineData("{a|default:x}", """{"a":""}""", null)]
    public void An_empty_placeholder_is_one_that_renders_to_white_space(string text, string json, string? expected) =>
        Assert.Equal(expected, new TextTemplate(text).FindEmptyPlaceholder(new TemplateInput { Json = Encoding.UTF8.GetBytes(json) }));
}

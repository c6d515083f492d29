using System.Text;
using System.Text.Json;
using Storage.Core.Keys;

namespace Storage.Core.Tests.Keys;

public sealed class JsonFieldSetTests
{
    [Fact]
    public void Fields_are_found_in_the_order_of_their_paths()
    {
        var json = """{"list":[1,{"b":"x\ny"}],"Detail-Type":12}"""u8;
        var fields = new JsonFieldSet("detail-type", "absent", "list[1].b");
        var found = new JsonField[fields.Count];

        Assert.True(fields.TryRead(json, isPartial: false, found));
        Assert.Equal([JsonTokenType.Number, JsonTokenType.None, JsonTokenType.String], found.Select(field => field.Type));
        Assert.Equal(@"x\ny", Encoding.UTF8.GetString(json.Slice(found[2].Start + 1, found[2].Length)));
    }

    [Theory]
    [InlineData("""{"a":"é\u00e9"}""", "éé")]
    [InlineData("""{"a":1.50}""", "1.50")]
    [InlineData("""{"a":true}""", "true")]
    [InlineData("""{"A":"other","a":"exact"}""", "exact")]
    [InlineData("""{"a":"\ud800"}""", null)]
    [InlineData("""{"a":null}""", null)]
    [InlineData("""{"a":{}}""", null)]
    [InlineData("{}", null)]
    public void Only_a_valid_scalar_has_text(string document, string? expected)
    {
        var json = Encoding.UTF8.GetBytes(document);
        var found = new JsonField[1];

        Assert.True(new JsonFieldSet("a").TryRead(json, isPartial: false, found));
        Assert.Equal(expected is not null, found[0].TryGetText(json, out var text));
        Assert.Equal(expected, text);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void A_cut_document_is_valid_only_if_it_is_called_partial(bool isPartial) =>
        Assert.Equal(isPartial, new JsonFieldSet("a", "b").TryRead("""{"a":1,"b"""u8, isPartial, new JsonField[2]));

    [Fact]
    public void A_span_that_is_used_again_keeps_nothing_of_the_last_document()
    {
        var fields = new JsonFieldSet("a");
        var found = new JsonField[1];

        Assert.True(fields.TryRead("""{"a":1}"""u8, isPartial: false, found));
        Assert.True(fields.TryRead("{}"u8, isPartial: false, found));
        Assert.Equal(JsonTokenType.None, found[0].Type);
    }

    [Fact]
    public void Bad_paths_and_a_short_span_are_refused()
    {
        Assert.Throws<FormatException>(() => new JsonFieldSet("a..b"));
        Assert.Throws<FormatException>(() => new JsonFieldSet(string.Join('.', Enumerable.Repeat("a", 17))));
        Assert.Throws<ArgumentOutOfRangeException>(() => new JsonFieldSet());
        Assert.Throws<ArgumentOutOfRangeException>(() => new JsonFieldSet([.. Enumerable.Repeat("a", 33)]));
        Assert.Throws<ArgumentOutOfRangeException>(() => new JsonFieldSet("a", "b").TryRead("{}"u8, isPartial: false, new JsonField[1]));
    }
}

using System.Globalization;
using System.Text.Encodings.Web;
using System.Text.Json;
using CsCheck;
using Storage.Core.Keys;

namespace Storage.Core.Tests.Keys;

public sealed class KeyTemplatePropertyTests
{
    private static readonly JsonSerializerOptions Unescaped = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };
    private static readonly Gen<string> Name = Gen.OneOfConst("a", "A", "b", "B", "é", "É");

    private static readonly Gen<string> Scalar = Gen.Frequency(
        (6, Quoted(Gen.String[Gen.Char["aZ _-./éÖ日\"\\\n"], 0, 6])),
        (2, Quoted(Gen.Select(Gen.Long[0, 4_000_000_000], Gen.Int[-12, 12], Gen.OneOfConst("O", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-ddTHH:mmzzz"), (seconds, zone, format) =>
            DateTimeOffset.FromUnixTimeSeconds(seconds).ToOffset(TimeSpan.FromHours(zone)).ToString(format, CultureInfo.InvariantCulture)))),
        (1, Gen.Long[1_000_000_000, 4_000_000_000_000].Select(number => $"{number}")),
        (2, Gen.OneOfConst("null", "true", "\"0001-01-01T00:00:00\"", $"\"{new string('é', 300)}\"")));

    private static readonly Gen<ReferenceTemplate.Part> Part = Gen.Select(
        Gen.OneOfConst("", "", "x", "."),
        Gen.Select(Name, Gen.OneOf(Name, Gen.OneOfConst("[0]", "[1]")).Array[0, 1], (first, rest) => (string[])[first, .. rest]),
        Gen.OneOfConst(null, null, null, "yyyy/MM/dd/HH"),
        Gen.OneOfConst("lower", "slug", "token", "optional", "default:X y").Array[0, 3],
        (literal, path, format, filters) => new ReferenceTemplate.Part(literal, path, format, filters));

    [Fact]
    public void The_engine_agrees_with_a_plain_reference()
    {
        var cases = Gen.Select(Part.Array[1, 2].Array[1, 3], Object(Gen.Frequency((4, Scalar), (1, Object(Scalar)), (1, Scalar.Array[0, 2].Select(items => $"[{string.Join(',', items)}]")))));
        var (random, rendered) = (new PCG(1, 1), 0);
        for (var i = 0; i < 20_000; i++)
        {
            var (segments, json) = cases.Generate(random, null, out _);
            var template = string.Join('/', segments.Select(parts => string.Concat(parts.AsEnumerable())));
            var (key, problem) = KeyTemplateTests.Render(template, json);

            Assert.Equal((template, json, ReferenceTemplate.Render(segments, json)), (template, json, problem == TemplateProblem.None ? key : null));
            rendered += problem == TemplateProblem.None ? 1 : 0;
        }

        Assert.InRange(rendered, 4_000, 16_000);
    }

    [Fact]
    public void Mangled_JSON_gives_a_safe_key_or_a_clean_error()
    {
        const string Message = """{"a":{"b":["x","Caf\u00e9/1"]},"when":"2019-04-11T02:00:00+01:00","n":1554948184,"t":"My Product"}""";

        var results = Mangler.Variants(Message, 10_000).Select(json => KeyTemplateTests.Render("p/{a.b[1]}/{when:yyyy}/{n:MM|optional}/{t|slug}", json)).ToList();

        Assert.All(results.Where(result => result.Problem == TemplateProblem.None), result => Assert.DoesNotMatch(@"//|/\.\.?(/|$)|\p{Cc}", result.Key));
        Assert.Contains(results, result => result.Problem == TemplateProblem.None);
        Assert.Contains(results, result => result.Problem == TemplateProblem.InvalidJson);
    }

    [Fact]
    public void A_mangled_template_compiles_or_is_refused_as_malformed()
    {
        var errors = Mangler.Texts("{a.b[1]|slug}/x{d:yyyy/MM|optional}/{$attr.N|default:x}", 5_000)
            .Select(template => Record.Exception(() => KeyTemplateTests.Render(template, """{"d":1}""")))
            .ToList();

        Assert.Contains(null, errors);
        Assert.All(errors.OfType<Exception>(), error => Assert.IsType<FormatException>(error));
    }

    private static Gen<string> Quoted(Gen<string> text) => Gen.Select(text, Gen.Bool, (value, escapes) => JsonSerializer.Serialize(value, escapes ? null : Unescaped));

    private static Gen<string> Object(Gen<string> value) =>
        Gen.Select(Quoted(Name), value, (name, item) => $"{name}: {item}").Array[0, 6].Select(properties => $"{{{string.Join(',', properties)}}}");
}

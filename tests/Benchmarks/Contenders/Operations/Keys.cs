using System.Text;
using System.Text.Json;
using Benchmarks.Contenders.Data;
using Benchmarks.Contenders.Workers;
using Storage.Core.Keys;

namespace Benchmarks.Contenders.Operations;

/// <summary>Four ways to the same key. Every key is compared with the right one, which also keeps the compiler from dropping it.</summary>
internal static class Keys
{
    private const int Variety = 64;

    private static readonly string[] Expected = [.. Enumerable.Range(0, Variety).Select(Events.Key)];
    private static readonly char[] Buffer = new char[KeyTemplate.MaxKeyLength];

    public static Operation TemplateFromFields()
    {
        var template = KeyTemplate.Parse("{$attr.product|token}/{$attr.siteKey|token}/{$attr.eventName|token}/{$sent:yyyy/MM/dd/HH}/{$id|lower}.json");
        var events = Parsed();
        var attributes = Array.ConvertAll(events, KeyValuePair<string, string>[] (parsed) =>
            [new("product", parsed.Product!), new("siteKey", parsed.SiteKey!), new("eventName", parsed.EventName!)]);
        return number =>
        {
            var parsed = events[number % Variety];
            return Render(number, template, new TemplateInput { Attributes = attributes[number % Variety], Sent = parsed.EventDateUtc, Id = parsed.MessageId });
        };
    }

    public static Operation StringsFromFields()
    {
        var events = Parsed();
        return number => Check(number, events[number % Variety].ToKey());
    }

    public static Operation TemplateFromJson(Order order)
    {
        var (template, bodies) = (KeyTemplate.Parse(Events.KeyTemplate), Bodies(order.KeyFieldsLast));
        return number => Render(number, template, new TemplateInput { Json = bodies[number % Variety] });
    }

    public static Operation StringsFromJson(Order order)
    {
        var bodies = Bodies(order.KeyFieldsLast);
        return number => Check(number, Parse(bodies[number % Variety]).ToKey());
    }

    private static byte[][] Bodies(bool keyFieldsLast) => [.. Enumerable.Range(0, Variety).Select(number => Encoding.UTF8.GetBytes(Events.Body(number, keyFieldsLast)))];

    private static EventMessage[] Parsed() => Array.ConvertAll(Bodies(keyFieldsLast: false), Parse);

    private static EventMessage Parse(byte[] body) => JsonSerializer.Deserialize(body, MessageJson.Default.EventMessage)!;

    private static ValueTask Render(int number, KeyTemplate template, in TemplateInput input) =>
        template.TryRender(input, Buffer, out var length, out var error) ? Check(number, Buffer.AsSpan(0, length)) : throw new InvalidDataException($"{error}");

    private static ValueTask Check(int number, ReadOnlySpan<char> key) =>
        key.SequenceEqual(Expected[number % Variety]) ? default : throw new InvalidDataException($"The key is {key}, not {Expected[number % Variety]}.");
}

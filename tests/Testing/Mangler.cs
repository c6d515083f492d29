using System.Text;

namespace Testing;

/// <summary>Damages input as networks, editors and people do. The same seed gives the same damage.</summary>
public static class Mangler
{
    private static readonly byte[][] Splinters =
        [.. "\" \\ { } [ ] : , < > & ; % %2e %2F .. / @ ? # \0 \n \r \\u \\ud800 null 1e999 é \uFEFF &#0; <!-- ]]> * ! - |".Split(' ').Select(Encoding.UTF8.GetBytes), [0xFF], [0xC3]];

    public static IEnumerable<byte[]> Variants(string original, int count) => Enumerable.Range(0, count).Select(seed =>
    {
        var random = new Random(seed);
        var bytes = Encoding.UTF8.GetBytes(original).ToList();
        for (var edits = random.Next(1, 4); edits > 0 && bytes.Count > 0; edits--)
        {
            var at = random.Next(bytes.Count);
            switch (random.Next(8))
            {
                case 0:
                    bytes.RemoveRange(at, bytes.Count - at);
                    break;
                case 1 or 2:
                    bytes.RemoveRange(at, Math.Min(random.Next(1, 12), bytes.Count - at));
                    break;
                case 3:
                    bytes[at] = (byte)random.Next(256);
                    break;
                default:
                    bytes.InsertRange(at, Splinters[random.Next(Splinters.Length)]);
                    break;
            }
        }

        return bytes.ToArray();
    });

    public static IEnumerable<string> Texts(string original, int count) => Variants(original, count).Select(bytes => Encoding.UTF8.GetString(bytes));
}

using System.Xml;

namespace Storage.Core.S3.Xml;

/// <summary>An element of an XML reply: its name, its text and its children.</summary>
internal sealed class XmlReply
{
    // A listing of 1,000 objects has about 12,000.
    private const int MostElements = 50_000;

    private static readonly XmlReaderSettings Settings = new()
    {
        DtdProcessing = DtdProcessing.Prohibit,
        XmlResolver = null,
        IgnoreComments = true,
        IgnoreProcessingInstructions = true,
        CheckCharacters = false,
    };

    private List<XmlReply>? _children;
    private string? _text;

    private XmlReply(string name) => Name = name;

    public string Name { get; }

    public IReadOnlyList<XmlReply> Children => _children ?? [];

    /// <summary>The text of the first child of that name. Null if there is none, or it is empty.</summary>
    public string? this[string name]
    {
        get
        {
            for (var i = 0; i < _children?.Count; i++)
            {
                if (_children[i].Name == name)
                {
                    return _children[i]._text;
                }
            }

            return null;
        }
    }

    /// <summary>The root element, or null for anything but one whole, well-formed document.</summary>
    public static XmlReply? Parse(Stream body)
    {
        try
        {
            using var reader = XmlReader.Create(body, Settings);
            var open = new Stack<XmlReply>([new XmlReply("")]);
            for (var nodes = 0; reader.Read();)
            {
                if (reader.NodeType == XmlNodeType.Element)
                {
                    var element = ++nodes <= MostElements ? new XmlReply(reader.LocalName) : throw new XmlException();
                    (open.Peek()._children ??= []).Add(element);
                    if (!reader.IsEmptyElement)
                    {
                        open.Push(element);
                    }
                }
                else if (reader.NodeType == XmlNodeType.EndElement)
                {
                    open.Pop();
                }
                else if (open.Peek() is { _children: null } leaf)
                {
                    // No value of S3's is this long, and joining many pieces would take quadratic time.
                    leaf._text = leaf._text?.Length > 4096 ? leaf._text : leaf._text + reader.Value;
                }
            }

            return open.Peek()._children?[0];
        }
        catch (XmlException)
        {
            return null;
        }
    }
}

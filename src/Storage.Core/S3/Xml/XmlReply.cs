using System.Xml;

namespace Storage.Core.S3.Xml;

/// <summary>An element of an XML reply: its name, its text and its children.</summary>
internal sealed class XmlReply
{
    // A listing of 1,000 objects has about 12,000.
    private const int MaxElements = 50_000;

    // No value of S3's is this long, and joining many pieces would take quadratic time.
    private const int MaxTextLength = 4096;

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
            return ReadRoot(reader);
        }
        catch (XmlException)
        {
            return null;
        }
    }

    private static XmlReply? ReadRoot(XmlReader reader)
    {
        var document = new XmlReply("");
        var open = new Stack<XmlReply>([document]);
        var elementCount = 0;
        while (reader.Read())
        {
            switch (reader.NodeType)
            {
                case XmlNodeType.Element:
                    elementCount++;
                    if (elementCount > MaxElements)
                    {
                        return null;
                    }

                    var element = new XmlReply(reader.LocalName);
                    open.Peek().AddChild(element);
                    if (!reader.IsEmptyElement)
                    {
                        open.Push(element);
                    }

                    break;
                case XmlNodeType.EndElement:
                    open.Pop();
                    break;
                default:
                    open.Peek().AppendText(reader);
                    break;
            }
        }

        return document._children?[0];
    }

    private void AddChild(XmlReply child)
    {
        _children ??= [];
        _children.Add(child);
    }

    /// <summary>Takes the reader, so that no string is made for text that is dropped.</summary>
    private void AppendText(XmlReader reader)
    {
        if (_children is null && (_text is null || _text.Length <= MaxTextLength))
        {
            _text += reader.Value;
        }
    }
}

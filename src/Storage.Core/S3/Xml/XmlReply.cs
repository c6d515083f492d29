using System.Xml;

namespace Storage.Core.S3.Xml;

/// <summary>A small XML reply: its root's name, and the text of the root's children.</summary>
internal sealed class XmlReply
{
    /// <summary>Far above any real reply of this kind, even with the spaces S3 sends to keep a connection open.</summary>
    public const int MaxBytes = 256 * 1024;

    private static readonly XmlReaderSettings Settings = new()
    {
        DtdProcessing = DtdProcessing.Prohibit,
        XmlResolver = null,
        IgnoreComments = true,
        IgnoreProcessingInstructions = true,
        CheckCharacters = false,
    };

    private readonly Dictionary<string, string> _children = [];

    private XmlReply(string root) => Root = root;

    public string Root { get; }

    public string? this[string child] => _children.GetValueOrDefault(child);

    /// <summary>Returns null for anything but one whole, well-formed document.</summary>
    public static XmlReply? Parse(ArraySegment<byte> body)
    {
        var start = body.AsSpan().IndexOfAnyExcept(" \t\r\n"u8);
        if (start < 0)
        {
            return null;
        }

        try
        {
            using var reader = XmlReader.Create(new MemoryStream(body.Array!, body.Offset + start, body.Count - start), Settings);
            reader.MoveToContent();
            var reply = new XmlReply(reader.LocalName);
            var child = "";
            while (reader.Read())
            {
                if (reader is { Depth: 1, NodeType: XmlNodeType.Element })
                {
                    child = reader.LocalName;
                }
                else if (reader is { Depth: 2, NodeType: XmlNodeType.Text or XmlNodeType.CDATA })
                {
                    reply._children[child] = reply[child] + reader.Value;
                }
            }

            return reply;
        }
        catch (XmlException)
        {
            return null;
        }
    }
}

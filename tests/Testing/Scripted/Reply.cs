using System.Text;

namespace Testing.Scripted;

public sealed record Reply(int Status, byte[] Body, params string[] Headers)
{
    public Reply(int status, string body = "", params string[] headers)
        : this(status, Encoding.UTF8.GetBytes(body), headers)
    {
    }

    public string Text => Encoding.UTF8.GetString(Body);

    public static Reply S3Error(int status, string code, params string[] headers) =>
        new(status, $"<?xml version=\"1.0\"?>\n \n<Error><Code>{code}</Code><Message>Scripted &amp; refused.</Message><RequestId>REQ1</RequestId></Error>", headers);

    public static Reply Sqs(string json, int status = 200) => new(status, json, "Content-Type: application/x-amz-json-1.0");
}

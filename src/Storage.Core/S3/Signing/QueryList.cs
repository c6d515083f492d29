namespace Storage.Core.S3.Signing;

/// <summary>Query parameters, percent-encoded as they are added. A null value adds nothing.</summary>
internal sealed class QueryList : FieldList
{
    public void Add(string name, string? value)
    {
        if (value is not null)
        {
            Insert(Uri.EscapeDataString(name), Uri.EscapeDataString(value), ordersByValue: true);
        }
    }
}

namespace Storage.Core.S3.Signing;

/// <summary>Headers by lower-case name. A null value adds nothing.</summary>
internal sealed class HeaderList : FieldList
{
    public void Add(string name, string? value)
    {
        if (value is not null)
        {
            Insert(name.ToLowerInvariant(), value, ordersByValue: false);
        }
    }

    public void Set(string name, string? value)
    {
        Remove(name);
        Add(name, value);
    }
}

using System.Runtime.InteropServices;

namespace Storage.Core.S3.Signing;

/// <summary>A request's headers or query parameters, kept in the form and order that SigV4 signs them in.</summary>
internal abstract class FieldList
{
    private readonly List<(string Name, string Value)> _fields = new(12);

    public ReadOnlySpan<(string Name, string Value)> Sorted => CollectionsMarshal.AsSpan(_fields);

    public void Clear() => _fields.Clear();

    public void Remove(string name)
    {
        for (var i = _fields.Count - 1; i >= 0; i--)
        {
            if (_fields[i].Name == name)
            {
                _fields.RemoveAt(i);
            }
        }
    }

    protected void Insert(string name, string value, bool ordersByValue)
    {
        var at = _fields.Count;
        for (; at > 0; at--)
        {
            var order = string.CompareOrdinal(_fields[at - 1].Name, name);
            if (order < 0 || (order == 0 && (!ordersByValue || string.CompareOrdinal(_fields[at - 1].Value, value) <= 0)))
            {
                break;
            }
        }

        _fields.Insert(at, (name, value));
    }
}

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

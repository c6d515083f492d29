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
        while (at > 0 && SortsAfter(_fields[at - 1], name, value, ordersByValue))
        {
            at--;
        }

        _fields.Insert(at, (name, value));
    }

    private static bool SortsAfter((string Name, string Value) field, string name, string value, bool ordersByValue)
    {
        var order = string.CompareOrdinal(field.Name, name);
        if (order == 0 && ordersByValue)
        {
            order = string.CompareOrdinal(field.Value, value);
        }

        return order > 0;
    }
}

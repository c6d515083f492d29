namespace TransferWorker.Model;

/// <summary>Turns one item into others, which may be expanded in turn. An item that no expander takes goes to the sink.</summary>
internal interface IExpander
{
    /// <summary>Must be false for what <see cref="Expand"/> gives, or that would be expanded for ever.</summary>
    bool CanExpand(in Item item);

    Expansion Expand(in Item item);
}

/// <summary>No item, one, or a list. One item is the common case, and allocates nothing.</summary>
internal readonly record struct Expansion(Item? Item, IItemList? List)
{
    public static Expansion Empty => default;

    public static Expansion Of(Item item) => new(item, List: null);

    public static Expansion Of(IItemList list) => new(Item: null, list);
}

using System.Runtime.CompilerServices;
using Microsoft.Extensions.Logging;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.Expanders;

/// <summary>Turns a message into the elements of the array that the route's <c>ForEach</c> names.</summary>
internal sealed class ElementExpander(string route, ListField field, ILogger<ElementExpander> log) : IExpander
{
    public bool CanExpand(in Item item) => item is { Kind: ItemKind.Message, Element: null };

    public Expansion Expand(in Item item) => Expansion.Of(new Elements(item, field.Read(item.Message), route, log));

    private sealed class Elements(Item message, ElementList elements, string route, ILogger log) : IItemList
    {
        public int MaxConcurrency => elements.Count;

        public bool SpansHosts => true;

        public async IAsyncEnumerable<Item> ListAsync([EnumeratorCancellation] CancellationToken cancellationToken)
        {
            for (var index = 0; index < elements.Count; index++)
            {
                yield return message with { Element = elements[index] };
            }
        }

        public void ReportFailure(in Item item, Failure failure)
        {
            // A host that is closed has been logged once, and its items were not tried.
            if (failure.Line is null)
            {
                log.ItemFailed(route, item.Message.Received.Id, item.Element!.Value.Index, failure.Label, failure.Detail);
            }
        }

        public string Describe(ListFailure failure) => elements.Describe(failure.FailedCount, failure.Item.Element!.Value.Index, failure.Failure);
    }
}

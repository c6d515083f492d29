using TransferWorker.Model;

namespace TransferWorker.Actions.Choosing;

/// <summary>Ends the first pass of a shared queue's message: notes on the receipt which routes it is for.</summary>
internal sealed class ChoiceSink(IReadOnlyList<RouteSettings> routes) : ISink
{
    public ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        receipt.Choices = Choose(item.Message);
        return ValueTask.CompletedTask;
    }

    public string Describe(in Item item) => string.Join(", ", ListRoutes(Choose(item.Message)).Select(route => route.Name));

    public Task ProbeAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public IEnumerable<RouteSettings> ListRoutes(ulong choices) => routes.Where((_, position) => (choices & (1UL << position)) != 0);

    private ulong Choose(MessageContent message)
    {
        var (always, matched, otherwise) = (0UL, 0UL, 0UL);
        for (var position = 0; position < routes.Count; position++)
        {
            var bit = 1UL << position;
            switch (routes[position].When)
            {
                case null:
                    always |= bit;
                    break;
                case { IsOtherwise: true }:
                    otherwise |= bit;
                    break;
                case var filter when filter.Matches(message):
                    matched |= bit;
                    break;
            }
        }

        // A route that takes everything does not count against otherwise, which could else never match beside it.
        var choices = always | (matched == 0 ? otherwise : matched);
        return choices != 0 ? choices : throw Unmatched(message);
    }

    private TransferException Unmatched(MessageContent message)
    {
        var fields = routes.SelectMany(route => route.When!.Conditions).Select(condition => condition.Name).Distinct();
        var note = message.IsJson ? "" : " It is not JSON.";
        return TransferException.Permanent(
            Stage.Message,
            Reason.Unmatched,
            $"No route's When matches the message, going by {string.Join(", ", fields)}.{note} Add a route for it, or one with 'When: otherwise'.");
    }
}

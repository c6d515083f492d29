using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Renders a route's templates, and turns their errors into a message's failure.</summary>
internal static class MessageTemplates
{
    public static string Render(TextTemplate template, string setting, in TemplateInput input)
    {
        if (!template.TryRender(input, out var text, out var error))
        {
            throw Explain(setting, error, input);
        }

        return text;
    }

    /// <summary>Templates stop reading at their last field, so only this notices a body that was cut short after it.</summary>
    public static void RequireJson(MessageContent content)
    {
        if (!content.IsJson)
        {
            throw TransferException.BadMessage($"{new TemplateError(TemplateProblem.InvalidJson)} The route's templates read its fields.");
        }
    }

    public static TransferException Explain(string setting, TemplateError error, in TemplateInput input, string? shownResult = null)
    {
        var result = shownResult is null ? "" : $" It would be: {shownResult}";
        var note = input.JsonIsPartial ? " Fields are read from the first 1 MiB of a pointer's payload." : "";
        return TransferException.BadMessage($"{setting}: {error}{note}{result}");
    }
}

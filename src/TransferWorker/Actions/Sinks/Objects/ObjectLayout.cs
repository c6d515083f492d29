using Storage.Core.S3;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Objects;

/// <summary>One kind of object that a route writes: gives an item its key and its options.</summary>
internal sealed class ObjectLayout(ObjectSettings settings)
{
    private readonly KeyRenderer _key = new(settings.Destination.Prefix, settings.Key);
    private readonly OptionsRenderer _options = new(settings);
    private readonly bool _readsJson = settings.Templates.Any(template => template.ReadsJson);

    /// <inheritdoc cref="KeyRenderer.FixedStart"/>
    public string KeyStart => _key.FixedStart;

    /// <summary>Whether the key holds a file's whole path, so that no two files of a folder share one.</summary>
    public bool IsUniquePerPath => settings.Key.Text.IsUniquePerPath;

    public void Render(ObjectTarget target, in Item item)
    {
        if (_readsJson)
        {
            MessageTemplates.RequireJson(item.Message);
        }

        var input = item.Input;
        target.ClearResult();
        _key.Render(target, input);
        _options.Render(target.Options, input);
    }

    /// <summary>The key and options to probe a store with: as near to a real object's as they can be without an item.</summary>
    public (string Key, PutOptions Options) RenderProbe()
    {
        var options = new PutOptions();
        _options.SetFixed(options);
        return ($"{KeyStart}transfer-worker-probe", options);
    }
}

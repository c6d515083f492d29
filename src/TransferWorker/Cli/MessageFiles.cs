using TransferWorker.Configuration;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>The files of messages named on a command line, where "-" is standard input. They can be read more than once.</summary>
internal sealed class MessageFiles : IDisposable
{
    private readonly List<(string Name, FileStream? Spool)> _files = [];

    public static async Task<MessageFiles> OpenAsync(IEnumerable<string> names, Terminal terminal, CancellationToken cancellationToken)
    {
        var files = new MessageFiles();
        foreach (var name in names)
        {
            await using var input = name == "-" ? terminal.OpenInput() : OpenFile(name);
            var spool = name != "-" && input.CanSeek ? null : CreateSpool();
            files._files.Add((name == "-" ? "standard input" : name, spool));
            await (spool is null ? Task.CompletedTask : input.CopyToAsync(spool, cancellationToken).WaitAsync(cancellationToken));
        }

        return files;
    }

    public IEnumerable<string> Read()
    {
        foreach (var (name, spool) in _files)
        {
            spool?.Position = 0;
            using var file = spool is null ? OpenFile(name) : null;
            using var reader = TextFiles.Open(spool ?? file!);
            foreach (var message in new MessageInput(reader, name).Read())
            {
                yield return message;
            }
        }
    }

    public void Dispose() => _files.ForEach(file => file.Spool?.Dispose());

    private static FileStream OpenFile(string name)
    {
        try
        {
            return File.OpenRead(name);
        }
        catch (Exception failure) when (failure is IOException or UnauthorizedAccessException or ArgumentException)
        {
            throw new UsageException($"{name} cannot be read. {(Directory.Exists(name) ? "It is a folder: name the files in it." : failure.Message)}");
        }
    }

    // A pipe can be read only once, and may hold more than fits in memory.
    private static FileStream CreateSpool() => new(Path.GetTempFileName(), FileMode.Open, FileAccess.ReadWrite, FileShare.None, 4096, FileOptions.DeleteOnClose);
}

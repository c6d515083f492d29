using System.IO.Enumeration;
using Microsoft.Win32.SafeHandles;
using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Sources.Files;

/// <summary>Reads local files and mounted shares. A link may lead anywhere inside the prefix, and nowhere outside it.</summary>
internal sealed class FileSource(SourceSettings settings, TimeProvider clock) : IFolderSource
{
    // By default, hidden files and unreadable folders would be left out without a word.
    private static readonly EnumerationOptions EveryEntry = new() { AttributesToSkip = 0, IgnoreInaccessible = false };

    private readonly string _root = LocalPath(settings.Prefix.Root!);

    public ValueTask<SourceStream> OpenAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        SafeFileHandle? file = null;
        try
        {
            var root = RealRoot();
            var path = Confine(Resolve(LocalPath(address)), root, address);
            file = OperatingSystem.IsWindows() ? File.OpenHandle(path, share: FileShare.ReadWrite | FileShare.Delete) : Libc.OpenToRead(path);
            if (OperatingSystem.IsLinux() && new FileInfo($"/proc/self/fd/{file.DangerousGetHandle()}").LinkTarget is { } opened)
            {
                // A link could have been swapped in between the check and the open.
                Confine(opened, root, address);
            }

            return new(new FileSourceStream(file, address, settings, clock));
        }
        catch (Exception exception)
        {
            file?.Dispose();
            throw Explain(exception, address);
        }
    }

    public IAsyncEnumerable<FolderEntry> ListAsync(SourceAddress folder, CancellationToken cancellationToken) => List(folder).ToAsyncEnumerable();

    public ValueTask<string> ResolveAsync(SourceAddress folder, CancellationToken cancellationToken) =>
        new(Explained(folder, () => RealFolder(folder)).Replace(Path.DirectorySeparatorChar, '/'));

    public Task<string> CheckAsync(CancellationToken cancellationToken) => Task.FromResult($"found, as the folder {RealRoot()}");

    public void Dispose()
    {
    }

    private static FolderEntry Describe(ref FileSystemEntry entry) => new(
        entry.FileName.ToString(), !entry.IsDirectory ? EntryKind.File : entry.Attributes.HasFlag(FileAttributes.ReparsePoint) ? EntryKind.FolderLink : EntryKind.Folder);

    private static T Explained<T>(SourceAddress address, Func<T> step)
    {
        try
        {
            return step();
        }
        catch (Exception exception)
        {
            throw Explain(exception, address);
        }
    }

    private static string LocalPath(SourceAddress address) => OperatingSystem.IsWindows() ? Path.GetFullPath(address.Path) : "/" + address.Path;

    private static string Resolve(string path) => !OperatingSystem.IsWindows() ? Libc.RealPath(path)
        : Path.GetDirectoryName(path) is not { } parent ? path
        : new FileInfo(path).LinkTarget is null ? Path.Join(Resolve(parent), Path.GetFileName(path))
        : Resolve(File.ResolveLinkTarget(path, returnFinalTarget: true)!.FullName);

    private static string Confine(string path, string root, SourceAddress address) =>
        UrlPath.IsWithin(path, root.AsSpan().TrimEnd(Path.DirectorySeparatorChar), Path.DirectorySeparatorChar)
            ? path
            : throw TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{address} leads out of its Prefix through a link.");

    private static Exception Explain(Exception exception, SourceAddress address) => exception switch
    {
        FileNotFoundException when address.Path.Contains('\uFFFD', StringComparison.Ordinal) => TransferException.Permanent(Stage.Source, Reason.Unsupported, $"{address} has a name that is not UTF-8. Rename it."),
        FileNotFoundException or DirectoryNotFoundException => TransferException.Permanent(Stage.Source, Reason.NotFound, $"{address} does not exist."),
        UnauthorizedAccessException => TransferException.Permanent(Stage.Source, Reason.Forbidden, $"{address} may not be read by the worker's user."),
        NotSupportedException => TransferException.Permanent(Stage.Source, Reason.Unsupported, $"{address} is not a regular file. To transfer a folder, end its URL in a slash."),
        IOException => TransferException.Transient(Stage.Source, Reason.Unavailable, exception.Message),
        _ => exception,
    };

    private IEnumerable<FolderEntry> List(SourceAddress folder)
    {
        using var entries = Explained(folder, () => new FileSystemEnumerable<FolderEntry>(RealFolder(folder), Describe, EveryEntry).GetEnumerator());
        for (Func<bool> next = entries.MoveNext; Explained(folder, next);)
        {
            yield return entries.Current;
        }
    }

    private string RealFolder(SourceAddress folder)
    {
        var root = RealRoot();
        return Confine(Resolve(Path.TrimEndingDirectorySeparator(LocalPath(folder))), root, folder);
    }

    // Resolved each time, as mounts and links are swapped under a running process.
    private string RealRoot()
    {
        try
        {
            return Path.Exists(_root) ? Resolve(_root) : throw new DirectoryNotFoundException();
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw TransferException.Transient(Stage.Source, Reason.Unavailable, $"The folder {_root} cannot be reached. Is it mounted?");
        }
    }
}

using System.IO.Enumeration;

namespace TransferWorker.Queues.Folder;

internal delegate void MessageVisitor(MessageStem stem, ref FileSystemEntry entry);

/// <summary>Lists a folder's messages, in no order. A file costs no allocation, and no system call unless its time is read.</summary>
internal static class MessageFolder
{
    /// <returns>How many it visited.</returns>
    public static int Visit(string folder, MessageVisitor visit)
    {
        var visits = new FileSystemEnumerable<bool>(folder, (ref entry) =>
        {
            visit(MessageStem.Parse(entry.FileName), ref entry);
            return true;
        })
        {
            ShouldIncludePredicate = (ref entry) => MessageFile.IsName(entry.FileName),
        };
        return visits.Count();
    }
}

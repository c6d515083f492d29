using System.Text;
using TransferWorker.Model;
using TransferWorker.Queues.Sqs.Tuned;
using static TransferWorker.Tests.Queues.SqsReplies;

namespace TransferWorker.Tests.Queues;

public sealed class ReplyReaderTests : IDisposable
{
    // Room for the longest name, with the spaces before it.
    private const int SmallestBuffer = 40;

    private readonly AuditedMessageMemory _memory = new();

    public void Dispose() => ((IDisposable)_memory).Dispose();

    [Fact]
    public async Task Every_split_of_a_reply_gives_the_same_messages()
    {
        var reply = Encoding.UTF8.GetBytes(Full);
        var whole = await ReadAsync(reply, JsonStream.DefaultBufferSize);
        Assert.Equal(Unescape(AwkwardText + AwkwardText), whole[0].ReadBody());
        Assert.Equal((3, "gé", "AQEB+/="), (whole[0].ReceiveCount, whole[0].Group, whole[0].ReadReceipt()));
        Assert.Equal([new("téxt", "String", "😀 \"q\""), new("bytes", "Binary.png", "AP8/+w=="), new("count", "Number", "7")], whole[0].ReadAttributes());

        // Each size ends the first read one byte later, and the small ones cut every text into pieces.
        for (var size = SmallestBuffer; size <= reply.Length + 1; size++)
        {
            Assert.Equal(whole.Select(Describe), (await ReadAsync(reply, size)).Select(Describe));
            Assert.Equal(whole.Select(Describe), (await ReadAsync(reply, size, isLengthKnown: false)).Select(Describe));
        }
    }

    [Fact]
    public async Task A_long_text_is_cut_between_any_escapes()
    {
        string[] pieces = ["\\\\", "\\\"", "\\u0041", "\\ud83d\\ude00", "😀", "é", "u", "d83d", "\\n"];
        for (var seed = 0; seed < 2000; seed++)
        {
            var random = new Random(seed);
            var text = string.Concat(random.GetItems(pieces, 60));

            var messages = await ReadAsync(Encoding.UTF8.GetBytes(Of(Message(text))), SmallestBuffer + random.Next(30));

            Assert.Equal(Unescape(text), Assert.Single(messages).ReadBody());
        }
    }

    [Fact]
    public async Task A_mangled_reply_is_refused_or_gives_only_bodies_that_were_sent()
    {
        var (refused, read) = (0, 0);
        foreach (var (seed, reply) in Mangler.Variants(Full, 20_000).Index())
        {
            var whole = await TryReadAsync(reply, JsonStream.DefaultBufferSize);
            var inPieces = await TryReadAsync(reply, 100 + (seed % 100));

            Assert.Equal(whole?.Select(Describe), inPieces?.Select(Describe));
            Assert.All(whole ?? [], message => Assert.Contains(message.ReadBody(), (string[])[Unescape(AwkwardText + AwkwardText), "second"]));
            (refused, read) = whole is null ? (refused + 1, read) : (refused, read + 1);
        }

        Assert.True(refused > 1000 && read > 1000, $"{refused} refused, {read} read");
    }

    [Fact]
    public async Task A_mangled_reply_to_a_batch_never_confirms_an_entry_that_it_does_not_name()
    {
        const string Reply = """{"Successful":[{"Id":"0"}],"Failed":[{"Id":"1","Code":"Gone","Message":"A message that is longer than the buffer.","SenderFault":true}]}""";
        foreach (var reply in Mangler.Variants(Reply, 10_000))
        {
            BatchEntry[] batch = [.. Enumerable.Range(0, 3).Select(_ => new BatchEntry(new(default) { Id = "id" }))];
            IReplyReader reader = new BatchReplyReader(SmallestBuffer) { Batch = batch };

            var failure = await Record.ExceptionAsync(async () => await reader.ReadAsync(new MemoryStream(reply), reply.Length, default));

            Assert.True(failure is null or InvalidDataException, $"{failure}");
            Assert.True(batch[2].Status == EntryStatus.Unconfirmed || reply.Contains((byte)'2'));
        }
    }

    [Fact]
    public async Task A_message_beyond_what_SQS_allows_is_refused()
    {
        var reply = Encoding.UTF8.GetBytes(Of(Message(new string('x', 2 * QueueMessage.MaxBytes))));

        var refusal = await Assert.ThrowsAsync<InvalidDataException>(() => ReadAsync(reply, JsonStream.DefaultBufferSize));

        Assert.Contains("larger than SQS allows", refusal.Message);
    }

    [Fact]
    public void Reading_allocates_only_each_messages_object_and_id()
    {
        var message = Message(new string('x', 100_000) + AwkwardText, """ "MessageAttributes": {"name": {"DataType": "String", "StringValue": "value"}}, """, Guid.Empty.ToString());
        using var reply = new MemoryStream(Encoding.UTF8.GetBytes(Of(message)));
        var inbox = new ListInbox(_memory, keepsCopies: false);
        IReplyReader reader = new ReceiveReplyReader { Inbox = inbox };

        var allocated = Allocation.OfThousand(() =>
        {
            reply.Position = 0;
            var reading = reader.ReadAsync(reply, reply.Length, default);
            Assert.True(reading.IsCompletedSuccessfully && inbox.Close() == 1);
        });

        Assert.InRange(allocated / 1000, 100, 200);
    }

    private async Task<List<QueueMessage>?> TryReadAsync(byte[] reply, int bufferSize)
    {
        try
        {
            return await ReadAsync(reply, bufferSize);
        }
        catch (InvalidDataException)
        {
            return null;
        }
    }

    private async Task<List<QueueMessage>> ReadAsync(byte[] reply, int bufferSize, bool isLengthKnown = true)
    {
        var inbox = new ListInbox(_memory);
        IReplyReader reader = new ReceiveReplyReader(bufferSize) { Inbox = inbox };
        try
        {
            await reader.ReadAsync(new MemoryStream(reply), isLengthKnown ? reply.Length : null, default);
        }
        finally
        {
            inbox.Close();
        }

        return inbox.Copies;
    }

    private sealed class ListInbox(MessageMemory memory, bool keepsCopies = true) : Inbox(memory)
    {
        public List<QueueMessage> Copies { get; } = [];

        protected override void Take(List<QueueMessage> messages)
        {
            foreach (var message in messages)
            {
                if (keepsCopies)
                {
                    Copies.Add(message.Copy());
                }

                message.Release();
            }
        }
    }
}

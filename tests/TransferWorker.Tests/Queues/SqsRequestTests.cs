using System.Text.Json;
using TransferWorker.Queues.Sqs.Tuned;

namespace TransferWorker.Tests.Queues;

public sealed class SqsRequestTests
{
    // The emulator refuses such characters, though SQS takes them.
    [Fact]
    public void A_surrogate_pair_survives_the_cut_between_two_segments()
    {
        var body = "x" + string.Concat(Enumerable.Repeat("😀", 20_000));
        var request = new SqsRequest("https://sqs.example.com/1/q");

        request.WriteSend([new(body)]);

        using var json = JsonDocument.Parse(request.Body);
        Assert.Equal(body, json.RootElement.GetProperty("Entries")[0].GetProperty("MessageBody").GetString());
    }
}

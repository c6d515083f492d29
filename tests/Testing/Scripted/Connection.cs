using System.Net.Sockets;
using System.Text;

namespace Testing.Scripted;

public sealed class Connection(Socket socket, CancellationToken stop) : IDisposable
{
    private readonly NetworkStream _output = new(socket);
    private readonly BufferedStream _input = new(new NetworkStream(socket));

    public CancellationToken Stop => stop;

    public bool IsClosed { get; private set; }

    public async Task<Request?> ReadRequestAsync()
    {
        var head = new StringBuilder();
        var next = new byte[1];
        while (head is not [.., '\r', '\n', '\r', '\n'])
        {
            if (await _input.ReadAsync(next, stop) == 0)
            {
                return null;
            }

            head.Append((char)next[0]);
        }

        var lines = head.ToString().Split("\r\n", StringSplitOptions.RemoveEmptyEntries);
        var start = lines[0].Split(' ');
        return new Request(start[0], start[1], lines[1..].Select(line => line.Split(": ", 2)).ToDictionary(pair => pair[0], pair => pair[1], StringComparer.OrdinalIgnoreCase));
    }

    public ValueTask ReadAsync(Memory<byte> buffer) => _input.ReadExactlyAsync(buffer, stop);

    public ValueTask WriteAsync(ReadOnlyMemory<byte> bytes) => _output.WriteAsync(bytes, stop);

    /// <summary>Ends the connection with a reset, not an orderly close.</summary>
    public void Reset()
    {
        IsClosed = true;
        socket.Close(timeout: 0);
    }

    public void Dispose()
    {
        IsClosed = true;
        _input.Dispose();
        _output.Dispose();
        socket.Dispose();
    }
}

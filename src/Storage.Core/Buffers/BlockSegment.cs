using System.Buffers;

namespace Storage.Core.Buffers;

/// <summary>A block's place in a <see cref="BlockChain"/>.</summary>
internal sealed class BlockSegment(Block block) : ReadOnlySequenceSegment<byte>
{
    public Block Block => block;

    public void AppendTo(BlockSegment? previous)
    {
        Memory = block.Memory;
        Next = null;
        RunningIndex = previous is null ? 0 : previous.RunningIndex + Block.Size;
        previous?.Next = this;
    }
}

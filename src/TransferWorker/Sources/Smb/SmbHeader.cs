using System.Runtime.InteropServices;
using SMBLibrary;
using SMBLibrary.SMB2;

namespace TransferWorker.Sources.Smb;

/// <summary>The start of every message, as it lies on the wire ([MS-SMB2] 2.2.1). Its signature follows.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1, Size = Size)]
internal struct SmbHeader
{
    public const int Size = 64;
    public const uint Magic = 0x424D53FE;

    public uint Protocol;
    public ushort StructureSize;
    public ushort CreditCharge;
    public NTStatus Status;
    public SMB2CommandName Command;
    public ushort Credits;
    public SMB2PacketHeaderFlags Flags;
    public uint NextCommand;
    public long MessageId;
    public uint Reserved;
    public uint TreeId;
    public ulong SessionId;

    public static ref SmbHeader Of(Span<byte> message) => ref MemoryMarshal.AsRef<SmbHeader>(message);

    public static Span<byte> SignatureOf(Span<byte> message) => message[48..Size];
}

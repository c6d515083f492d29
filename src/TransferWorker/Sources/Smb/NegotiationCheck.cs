using SMBLibrary;
using SMBLibrary.SMB2;

namespace TransferWorker.Sources.Smb;

/// <summary>Repeats the negotiation under the session's keys, as before SMB 3.1.1 nothing else protects it ([MS-SMB2] 3.2.5.5).</summary>
internal static class NegotiationCheck
{
    private const uint ValidateNegotiateInfo = 0x00140204;
    private const int AnswerLength = 24;

    public static IOCtlRequest CreateRequest(NegotiateRequest offer)
    {
        using var input = new MemoryStream();
        using var writer = new BinaryWriter(input);
        WriteTerms(writer, offer.Capabilities, offer.ClientGuid, offer.SecurityMode);
        writer.Write((ushort)offer.Dialects.Count);
        foreach (var dialect in offer.Dialects)
        {
            writer.Write((ushort)dialect);
        }

        return new IOCtlRequest
        {
            CtlCode = ValidateNegotiateInfo,
            IsFSCtl = true,
            FileId = new FileID { Persistent = ulong.MaxValue, Volatile = ulong.MaxValue },
            Input = input.ToArray(),
            MaxOutputResponse = AnswerLength,
        };
    }

    /// <summary>Whether a reply, whose signature has been verified, agrees with the answer that came unsigned.</summary>
    public static bool Confirms(byte[] reply, NegotiateResponse answer)
    {
        var status = SmbHeader.Of(reply).Status;
        if (status != NTStatus.STATUS_SUCCESS)
        {
            // A server that finds a difference denies access or hangs up. Those that lack the check give various other errors.
            return status != NTStatus.STATUS_ACCESS_DENIED;
        }

        using var expected = new MemoryStream();
        using var writer = new BinaryWriter(expected);
        WriteTerms(writer, answer.Capabilities, answer.ServerGuid, answer.SecurityMode);
        writer.Write((ushort)answer.DialectRevision);
        return new IOCtlResponse(reply, 0).Output.AsSpan().StartsWith(expected.ToArray());
    }

    private static void WriteTerms(BinaryWriter writer, Capabilities capabilities, Guid id, SecurityMode mode)
    {
        writer.Write((uint)capabilities);
        writer.Write(id.ToByteArray());
        writer.Write((ushort)mode);
    }
}

using System.Net.Sockets;
using SMBLibrary;
using SMBLibrary.Client;
using SMBLibrary.Client.Authentication;
using SMBLibrary.SMB2;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>Takes a new connection from the negotiation, through NTLMv2, to an open share. The messages and NTLM are SMBLibrary's.</summary>
internal sealed class SmbLogin(SmbTransport transport, SmbSettings settings, CancellationToken deadline)
{
    private readonly SourceAddress _server = settings.Prefix.Root!;

    /// <summary>Returns a description of what was agreed, and the largest reply that may be asked for.</summary>
    public async Task<(string Description, int ReadSize)> RunAsync(string share)
    {
        try
        {
            await transport.ConnectAsync(_server, deadline);
            var answer = await NegotiateAsync();
            var terms = SmbTerms.From(answer);
            transport.CreditCharge = (ushort)(terms.Dialect == SMB2Dialect.SMB202 ? 0 : 1);

            var (sessionKey, flags) = await AuthenticateAsync(answer.SecurityBuffer, terms);
            var encrypts = settings.RequireEncryption || flags.HasFlag(SessionFlags.EncryptData);
            var protection = Protect(terms, sessionKey, encrypts);
            if ((await OpenShareAsync(share)).HasFlag(ShareFlags.EncryptData) && !encrypts)
            {
                protection = Protect(terms, sessionKey, encrypts: true);
            }

            return ($"SMB {terms.Version}, {protection}", (int)Math.Clamp(Math.Min(answer.MaxReadSize, answer.MaxTransactSize), 4096, Request.DataSize));
        }
        catch (OperationCanceledException)
        {
            throw RemoteFailures.Silent(_server);
        }
        catch (Exception exception) when (exception is IOException or SocketException or ObjectDisposedException)
        {
            throw RemoteFailures.Unreachable(_server, exception);
        }
    }

    private static NTStatus StatusOf(byte[] reply) => SmbHeader.Of(reply).Status;

    // SMBLibrary trusts the lengths that it reads.
    private static T Parse<T>(Func<T> parse)
    {
        try
        {
            return parse();
        }
        catch (Exception exception) when (exception is ArgumentException or IndexOutOfRangeException or OverflowException or InvalidDataException)
        {
            throw RemoteFailures.Malformed();
        }
    }

    private async Task<NegotiateResponse> NegotiateAsync()
    {
        var reply = await transport.ExchangeAsync(SmbTerms.Offer(), deadline);
        return StatusOf(reply) == NTStatus.STATUS_SUCCESS
            ? Parse(() => new NegotiateResponse(reply, 0))
            : throw RemoteFailures.Mismatch(_server, $"speaks neither SMB 2 nor 3: {SmbStatus.Name(StatusOf(reply))}.");
    }

    /// <summary>A guest has no key.</summary>
    private async Task<(byte[]? SessionKey, SessionFlags Flags)> AuthenticateAsync(byte[] mechanisms, SmbTerms terms)
    {
        var ntlm = new NTLMAuthenticationClient(settings.Domain, settings.User, settings.Password ?? "", $"cifs/{_server.BareHost}", AuthenticationMethod.NTLMv2);
        var challenge = await SetUpSessionAsync(Parse(() => ntlm.InitializeSecurityContext(mechanisms)), NTStatus.STATUS_MORE_PROCESSING_REQUIRED);
        transport.SessionId = SmbHeader.Of(challenge).SessionId;
        var verdict = await SetUpSessionAsync(Parse(() => ntlm.InitializeSecurityContext(new SessionSetupResponse(challenge, 0).SecurityBuffer)), NTStatus.STATUS_SUCCESS);
        var flags = Parse(() => new SessionSetupResponse(verdict, 0)).SessionFlags;
        if ((flags & (SessionFlags.IsGuest | SessionFlags.IsNull)) != 0)
        {
            // Anyone on the way could claim this, to be rid of the signatures.
            return settings.Password is null ? (null, flags) : throw Refused("It offers guest access instead, which a source with a Password does not take.");
        }

        using var signer = terms.CreateSigner(ntlm.GetSessionKey(), transport.LoginHash);
        var mustBeSigned = terms.Dialect == SMB2Dialect.SMB311 || SmbHeader.Of(verdict).Flags.HasFlag(SMB2PacketHeaderFlags.Signed);
        return !mustBeSigned || signer.Verify(verdict) ? (ntlm.GetSessionKey(), flags) : throw new IOException("The login's signature is wrong, so it was altered on its way.");
    }

    private async Task<byte[]> SetUpSessionAsync(byte[]? token, NTStatus expected)
    {
        var request = new SessionSetupRequest
        {
            SecurityMode = SecurityMode.SigningEnabled,
            SecurityBuffer = token ?? throw RemoteFailures.Mismatch(_server, "takes no NTLM logins. For Kerberos, mount the share and use file://."),
        };
        var reply = await transport.ExchangeAsync(request, deadline);
        var status = StatusOf(reply);
        return status == expected ? reply
            : SmbStatus.IsOverloaded(status) ? throw RemoteFailures.Mismatch(_server, $"cannot take a login now: {SmbStatus.Name(status)}.")
            : throw Refused($"{SmbStatus.Name(status)}.");
    }

    private string Protect(SmbTerms terms, byte[]? sessionKey, bool encrypts)
    {
        if (encrypts && (sessionKey is null || terms.Cipher is null))
        {
            throw RemoteFailures.Mismatch(_server, $"cannot encrypt this session, which is required. That needs a Password, and SMB 3 with encryption turned on; it speaks {terms.Version}.");
        }

        if (sessionKey is null)
        {
            return "as a guest, unsigned";
        }

        Protection Create(bool toServer) => encrypts
            ? new(null, terms.CreateCipher(sessionKey, transport.LoginHash, toServer))
            : new(terms.CreateSigner(sessionKey, transport.LoginHash), null);
        transport.Protect(Create(toServer: true), Create(toServer: false));
        return encrypts ? $"encrypted with {terms.Cipher}" : $"signed with {terms.Signing}";
    }

    private async Task<ShareFlags> OpenShareAsync(string share)
    {
        var reply = await transport.ExchangeAsync(new TreeConnectRequest { Path = $@"\\{_server.BareHost}\{share}" }, deadline);
        if (StatusOf(reply) != NTStatus.STATUS_SUCCESS)
        {
            throw RemoteFailures.Mismatch(_server, $"does not open the share '{share}' to '{settings.User}': {SmbStatus.Name(StatusOf(reply))}. Check the Prefix and the share's permissions.");
        }

        transport.TreeId = SmbHeader.Of(reply).TreeId;
        return Parse(() => new TreeConnectResponse(reply, 0)) is { ShareType: ShareType.Disk } opened
            ? opened.ShareFlags
            : throw RemoteFailures.Mismatch(_server, $"keeps no files in the share '{share}'.");
    }

    private TransferException Refused(string why) => RemoteFailures.LoginRefused(_server, settings.User, why);
}

using Storage.Core.S3;

namespace TransferWorker.Model;

/// <summary>Sources and stores share their clients, so that a copy within one service can stay there.</summary>
internal interface IS3Clients
{
    /// <summary>The standard AWS credentials.</summary>
    IS3CredentialsProvider Credentials { get; }

    /// <summary>The standard AWS region.</summary>
    string Region { get; }

    S3Client For(string bucket);
}

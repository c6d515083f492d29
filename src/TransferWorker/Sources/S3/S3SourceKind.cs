using System.Text.RegularExpressions;
using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Model;

namespace TransferWorker.Sources.S3;

internal sealed partial class S3SourceKind : ISourceKind
{
    public IReadOnlyList<string> Schemes { get; } = [SourceAddress.S3Scheme];

    public bool AllowsAnyHost => true;

    public string? TranslateAlias(string text) => AliasStart().IsMatch(text) ? AliasStart().Replace(text, "s3://") : null;

    public SourceAddress ParseAddress(string scheme, string url)
    {
        var rest = url.AsSpan(scheme.Length + SourceKinds.SchemeSeparator.Length);
        var slash = rest.IndexOf('/');
        if (slash < 0)
        {
            return SourceAddress.ForS3(new S3Location(rest.ToString(), Key: ""));
        }

        return SourceAddress.ForS3(new S3Location(rest[..slash].ToString(), rest[(slash + 1)..].ToString()));
    }

    public ISource CreateSource(SourceSettings settings, IServiceProvider services) =>
        ActivatorUtilities.CreateInstance<S3Source>(services, settings);

    // Hadoop's and Spark's schemes, and an object's ARN in any partition.
    [GeneratedRegex("^(s3[an]://|arn:aws[a-z-]*:s3:::)", RegexOptions.IgnoreCase | RegexOptions.ExplicitCapture)]
    private static partial Regex AliasStart();
}

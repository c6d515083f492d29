using System.Diagnostics.CodeAnalysis;

namespace Storage.Core.S3;

/// <summary>Gives a stream of exactly these bytes of one unchanged source. It must not connect before its first read.</summary>
/// <param name="offset">The first byte.</param>
/// <param name="length">The number of bytes.</param>
/// <returns>The stream, which the client disposes.</returns>
[Experimental(Experiments.DiagnosticId)]
public delegate Stream RangeOpener(long offset, long length);

namespace TransferWorker.Images;

/// <summary>A rendition that is ready to be stored.</summary>
/// <param name="Index">Its shape's place among those that were asked for.</param>
/// <param name="Bytes">Its file.</param>
/// <param name="Size">Its pixels.</param>
/// <param name="OriginalSize">Those of its upright original.</param>
internal readonly record struct RenderedImage(int Index, ReadOnlyMemory<byte> Bytes, Extent Size, Extent OriginalSize);

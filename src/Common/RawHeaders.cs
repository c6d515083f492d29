namespace Storage.Common;

internal static class RawHeaders
{
    /// <summary>A header as it was received. The typed properties would parse it, and allocate.</summary>
    public static string? RawHeader(this HttpResponseMessage response, string name)
    {
        if (response.Headers.NonValidated.TryGetValues(name, out var values))
        {
            return values.ToString();
        }

        return response.Content.Headers.NonValidated.TryGetValues(name, out values) ? values.ToString() : null;
    }
}

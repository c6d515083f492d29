namespace Storage.Core.S3.Multipart;

/// <summary>Gives a whole object's CRC32 from its parts', so that no byte is read twice.</summary>
/// <remarks>
/// A CRC is a remainder of polynomials over GF(2), stored with x^0 in the top bit. Appending n bytes multiplies it by x^(8n).
/// </remarks>
internal static class Crc32Math
{
    private const uint Polynomial = 0xEDB88320;
    private const uint XToTheEighth = 1u << (31 - 8);

    public static uint Concatenate(uint first, uint second, long secondLength)
    {
        // Exponentiation by squaring.
        var power = XToTheEighth;
        for (var exponent = secondLength; exponent > 0; exponent >>= 1)
        {
            if ((exponent & 1) == 1)
            {
                first = Multiply(first, power);
            }

            power = Multiply(power, power);
        }

        return first ^ second;
    }

    private static uint Multiply(uint left, uint right)
    {
        var product = 0u;
        for (; left != 0; left <<= 1)
        {
            // Multiplying by one bit selects a term without a branch.
            product ^= (left >> 31) * right;
            right = (right >> 1) ^ ((right & 1) * Polynomial);
        }

        return product;
    }
}

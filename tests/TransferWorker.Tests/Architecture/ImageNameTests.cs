namespace TransferWorker.Tests.Architecture;

/// <summary>A registry can withdraw an image, as happened to MinIO's, so a variable must be able to replace each one.</summary>
public sealed class ImageNameTests
{
    [Fact]
    public void A_variable_replaces_each_image_in_compose()
    {
        var images = File.ReadLines(Path.Join(TestEnvironment.Root, "compose.yaml")).Where(line => line.Contains(" image: ")).ToList();

        Assert.NotEmpty(images);
        Assert.All(images, image => Assert.Matches(@"image: \$\{\w+_IMAGE:-(?!minio/).+\}$", image));
    }
}

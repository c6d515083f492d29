namespace TransferWorker.Tests.Gateway;

public sealed class GatewayAccessTests(MinioServer minio) : GatewayTest(minio)
{
    [Fact]
    public async Task Every_documented_operation_needs_a_token_with_its_route_and_right()
    {
        await StartAsync();
        using var anonymous = GatewayClient.Create(Url, token: null);
        using var stranger = GatewayClient.Create(Url, GatewayClient.Token + "x");
        using var reader = GatewayClient.Create(Url, ReaderToken);
        var operations = (await anonymous.GetAsync("/openapi.json").GivesAsync(200)).GetProperty("paths").EnumerateObject()
            .SelectMany(path => path.Value.EnumerateObject().Where(item => item.Name != "parameters").Select(item => (Method: new HttpMethod(item.Name.ToUpperInvariant()), Path: path.Name))).ToList();
        await Bucket.PutAsync("in/k", [1]);

        Assert.Equal(9, operations.Count);
        foreach (var (method, path) in operations)
        {
            var reads = method == HttpMethod.Get || method == HttpMethod.Head || path.StartsWith("/download", StringComparison.Ordinal);
            await CallAsync(anonymous, "r").GivesAsync(401);
            await CallAsync(stranger, "r").GivesAsync(401);
            await CallAsync(reader, "q").GivesAsync(403);
            await CallAsync(Http, "unknown").GivesAsync(403);
            await CallAsync(reader, "r").GivesAsync(reads ? 200 : 403);

            Task<HttpResponseMessage> CallAsync(HttpClient client, string route) => client.SendAsync(new(method, path.Replace("{route}", route).Replace("{key}", "k")));
        }

        await Http.PatchAsync("/files/r/k", null).GivesAsync(405);
        await Http.GetAsync("/metrics").GivesAsync(404);
        Assert.Equal(404, await Worker.Port().StatusAsync("/files/r/k"));
        Assert.Equal(18, await MetricAsync("transfer_gateway_requests_total", "status=\"401\""));
        Assert.DoesNotContain("unknown\"", string.Concat((await Worker.Port().ScrapeAsync()).Split('\n').Where(line => line.StartsWith("transfer_gateway", StringComparison.Ordinal))));
    }

    [Theory]
    [InlineData("s3")]
    [InlineData("folder")]
    public async Task No_key_or_prefix_leaves_its_route(string store)
    {
        await StartAsync(store);
        await Bucket.PutAsync("secret", [1]);
        Folder.Write("store/secret", "1");

        foreach (var key in (string[])["../secret", "%2e%2e/secret", "..%2Fsecret", "a/../../secret", "..%5Csecret", "/secret", "a%0Ab", "%FF", "a/", new('k', 1025)])
        {
            Assert.Contains("\"status\":400", await CurlAsync($"{Url}/files/r/{key}"));
            Assert.Contains("\"status\":400", await CurlAsync("-X", "PUT", "-d", "x", $"{Url}/files/r/{key}"));
        }

        File.CreateSymbolicLink(Path.Join(Directory.CreateDirectory(Folder["store/in"]).FullName, "link"), "..");
        await Http.GetAsync("/files/r/link/secret").GivesAsync(404);
        await Http.GetAsync("/files/r?prefix=../").GivesAsync(400);
        Assert.Empty((await Http.GetAsync("/files/r").GivesAsync(200)).Each("key"));
        File.Delete(Folder["store/in/link"]);
        await CurlAsync("-F", "f=@config.yaml;filename=../../up", $"{Url}/files/r");
        Assert.Equal(["in/up", "secret"], await KeysAsync(store));
    }

    [Fact]
    public async Task TLS_comes_from_Kestrels_own_settings()
    {
        Variables["Kestrel__Certificates__Default__Path"] = Folder.Write("tls.crt", TestCertificate.CertificatePem);
        Variables["ASPNETCORE_Kestrel__Certificates__Default__KeyPath"] = Folder.Write("tls.key", TestCertificate.KeyPem);
        await StartAsync(scheme: "https");

        await Http.PutAsync("/files/r/k", new StringContent("x")).GivesAsync(201);

        Assert.StartsWith("https://", Url);
    }

    [Theory]
    [InlineData("Urls: 'http://127.0.0.1:0'", "Gateway.Clients")]
    [InlineData("Clients: { a: { Token: sixteen-letters-or-more, Routes: r } }", "Gateway.Urls")]
    [InlineData("Urls: 'http://127.0.0.1:0', Clients: { a: { Token: too-short, Routes: r } }", "a.Token")]
    [InlineData("Urls: 'http://127.0.0.1:0', Clients: { a: { Token: sixteen-letters-or-more, Routes: [r, s] } }", "no route 's'")]
    public async Task A_gateway_without_a_usable_client_or_address_does_not_start(string gateway, string problem)
    {
        Configure($"Routes: {{ r: {{ Action: transfer, Destination: store, Key: k }} }}\nGateway: {{ {gateway} }}");

        var output = await RunAsync("run", status: 2);

        Assert.Contains(problem, output);
        Assert.DoesNotContain("too-short", output);
    }

    [Fact]
    public async Task A_worker_with_no_queue_at_all_is_checked_and_serves()
    {
        Configure($$"""
            Routes: { r: { Action: transfer, Destination: store, Key: k } }
            Gateway: { Urls: 'http://127.0.0.1:0', Clients: { a: { Token: {{GatewayClient.Token}}, Routes: r } } }
            """);
        Assert.Contains("takes writes", await RunAsync("check"));
        Assert.Contains("no Queue", await RunAsync("send --route r", status: 2, input: "{}"));

        await using var worker = Executable.Start(Variables);
        using var client = GatewayClient.Create(await worker.GatewayUrlAsync());

        await client.GetAsync("/files/r").GivesAsync(200);
        Assert.Equal(200, await worker.Port().StatusAsync("/readyz"));
    }
}

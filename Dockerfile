# Builds for the architecture it runs on, amd64 or arm64.
ARG SDK_IMAGE=mcr.microsoft.com/dotnet/sdk:10.0-noble-aot
ARG RUNTIME_IMAGE=mcr.microsoft.com/dotnet/runtime-deps:10.0-noble-chiseled

FROM ${SDK_IMAGE} AS build
ARG VERSION=0.1.0-unversioned
WORKDIR /source
COPY .editorconfig Directory.Build.props Directory.Packages.props global.json README.md ./
COPY src src
RUN dotnet publish src/TransferWorker --use-current-runtime --output /app -p:PublishAot=true -p:Version=${VERSION} \
    && rm -f /app/*.dbg /app/*.pdb /app/*.xml

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title=transfer-worker org.opencontainers.image.licenses="MIT AND LGPL-3.0-or-later"
COPY --from=build /app /app
ENV ASPNETCORE_URLS=http://+:9464 TRANSFER_WORKER_CONFIG=/etc/transfer-worker/transfer-worker.yaml
USER 1654:1654
EXPOSE 9464
ENTRYPOINT ["/app/transfer-worker"]

# The image that config/kubernetes.yaml runs: buildah build -t nvmebalance .
FROM debian:12 AS build
COPY . /source
RUN /source/scripts/package /package

FROM debian:12
RUN --mount=type=bind,from=build,source=/package,target=/package \
    apt-get update -q && \
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends /package/nvmebalance_*.deb && \
    apt-get clean && rm -rf /var/lib/apt/lists/*
ENTRYPOINT ["/usr/bin/nvmebalance"]
CMD ["--help"]
